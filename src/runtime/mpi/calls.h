/* SPDX-License-Identifier: MIT */
/* The one table of MPI's calls, from which all wrappers are made: CALL(C name, Fortran name, payload).
 * A payload names its arguments by their places, from 0. See payload.c for what each rule counts. */
#ifndef IPRO_RUNTIME_MPI_CALLS_H
#define IPRO_RUNTIME_MPI_CALLS_H

// clang-format off
#define IPRO_MPI_CALLS(CALL) \
    CALL(Init, init, RULE(INIT)) \
    CALL(Init_thread, init_thread, RULE(INIT)) \
    CALL(Finalize, finalize, RULE(FINALIZE)) \
    CALL(Send, send, SEND(1, 2, 3, 5)) \
    CALL(Isend, isend, SEND(1, 2, 3, 5)) \
    CALL(Bsend, bsend, SEND(1, 2, 3, 5)) \
    CALL(Ibsend, ibsend, SEND(1, 2, 3, 5)) \
    CALL(Ssend, ssend, SEND(1, 2, 3, 5)) \
    CALL(Issend, issend, SEND(1, 2, 3, 5)) \
    CALL(Rsend, rsend, SEND(1, 2, 3, 5)) \
    CALL(Irsend, irsend, SEND(1, 2, 3, 5)) \
    CALL(Sendrecv, sendrecv, SEND(1, 2, 3, 10)) \
    CALL(Sendrecv_replace, sendrecv_replace, SEND(1, 2, 3, 7)) \
    CALL(Recv, recv, RECEIVE(2, 6)) \
    CALL(Mrecv, mrecv, RECEIVE(2, 4)) \
    CALL(Irecv, irecv, RULE(UNKNOWN)) \
    CALL(Imrecv, imrecv, RULE(UNKNOWN)) \
    CALL(Send_init, send_init, RULE(PREPARE_SEND)) \
    CALL(Bsend_init, bsend_init, RULE(PREPARE_SEND)) \
    CALL(Ssend_init, ssend_init, RULE(PREPARE_SEND)) \
    CALL(Rsend_init, rsend_init, RULE(PREPARE_SEND)) \
    CALL(Recv_init, recv_init, RULE(PREPARE_RECEIVE)) \
    CALL(Start, start, RULE(START)) \
    CALL(Startall, startall, RULE(START_ALL)) \
    CALL(Request_free, request_free, RULE(FREE_REQUEST)) \
    CALL(Wait, wait, RULE(NONE)) \
    CALL(Waitall, waitall, RULE(NONE)) \
    CALL(Waitany, waitany, RULE(NONE)) \
    CALL(Waitsome, waitsome, RULE(NONE)) \
    CALL(Test, test, RULE(NONE)) \
    CALL(Testall, testall, RULE(NONE)) \
    CALL(Testany, testany, RULE(NONE)) \
    CALL(Testsome, testsome, RULE(NONE)) \
    CALL(Request_get_status, request_get_status, RULE(NONE)) \
    CALL(Cancel, cancel, RULE(NONE)) \
    CALL(Probe, probe, RULE(NONE)) \
    CALL(Iprobe, iprobe, RULE(NONE)) \
    CALL(Mprobe, mprobe, RULE(NONE)) \
    CALL(Improbe, improbe, RULE(NONE)) \
    CALL(Buffer_detach, buffer_detach, RULE(NONE)) \
    CALL(Barrier, barrier, RULE(NONE)) \
    CALL(Ibarrier, ibarrier, RULE(NONE)) \
    CALL(Bcast, bcast, ROOTED(1, 2, 3)) \
    CALL(Ibcast, ibcast, ROOTED(1, 2, 3)) \
    CALL(Reduce, reduce, ROOTED(2, 3, 5)) \
    CALL(Ireduce, ireduce, ROOTED(2, 3, 5)) \
    CALL(Allreduce, allreduce, DATA(2, 3)) \
    CALL(Iallreduce, iallreduce, DATA(2, 3)) \
    CALL(Scan, scan, DATA(2, 3)) \
    CALL(Iscan, iscan, DATA(2, 3)) \
    CALL(Exscan, exscan, DATA(2, 3)) \
    CALL(Iexscan, iexscan, DATA(2, 3)) \
    CALL(Gather, gather, RULE(GATHER)) \
    CALL(Igather, igather, RULE(GATHER)) \
    CALL(Gatherv, gatherv, RULE(GATHER_V)) \
    CALL(Igatherv, igatherv, RULE(GATHER_V)) \
    CALL(Allgather, allgather, RULE(ALLGATHER)) \
    CALL(Iallgather, iallgather, RULE(ALLGATHER)) \
    CALL(Allgatherv, allgatherv, RULE(ALLGATHER_V)) \
    CALL(Iallgatherv, iallgatherv, RULE(ALLGATHER_V)) \
    CALL(Scatter, scatter, RULE(SCATTER)) \
    CALL(Iscatter, iscatter, RULE(SCATTER)) \
    CALL(Scatterv, scatterv, RULE(SCATTER_V)) \
    CALL(Iscatterv, iscatterv, RULE(SCATTER_V)) \
    CALL(Alltoall, alltoall, RULE(ALLTOALL)) \
    CALL(Ialltoall, ialltoall, RULE(ALLTOALL)) \
    CALL(Alltoallv, alltoallv, RULE(ALLTOALL_V)) \
    CALL(Ialltoallv, ialltoallv, RULE(ALLTOALL_V)) \
    CALL(Alltoallw, alltoallw, RULE(ALLTOALL_W)) \
    CALL(Ialltoallw, ialltoallw, RULE(ALLTOALL_W)) \
    CALL(Reduce_scatter, reduce_scatter, RULE(REDUCE_SCATTER)) \
    CALL(Ireduce_scatter, ireduce_scatter, RULE(REDUCE_SCATTER)) \
    CALL(Reduce_scatter_block, reduce_scatter_block, RULE(REDUCE_SCATTER_BLOCK)) \
    CALL(Ireduce_scatter_block, ireduce_scatter_block, RULE(REDUCE_SCATTER_BLOCK)) \
    CALL(Neighbor_allgather, neighbor_allgather, DATA(1, 2)) \
    CALL(Ineighbor_allgather, ineighbor_allgather, DATA(1, 2)) \
    CALL(Neighbor_allgatherv, neighbor_allgatherv, DATA(1, 2)) \
    CALL(Ineighbor_allgatherv, ineighbor_allgatherv, DATA(1, 2)) \
    CALL(Neighbor_alltoall, neighbor_alltoall, RULE(UNKNOWN)) \
    CALL(Ineighbor_alltoall, ineighbor_alltoall, RULE(UNKNOWN)) \
    CALL(Neighbor_alltoallv, neighbor_alltoallv, RULE(UNKNOWN)) \
    CALL(Ineighbor_alltoallv, ineighbor_alltoallv, RULE(UNKNOWN)) \
    CALL(Neighbor_alltoallw, neighbor_alltoallw, RULE(UNKNOWN)) \
    CALL(Ineighbor_alltoallw, ineighbor_alltoallw, RULE(UNKNOWN)) \
    CALL(Comm_dup, comm_dup, RULE(NONE)) \
    CALL(Comm_dup_with_info, comm_dup_with_info, RULE(NONE)) \
    CALL(Comm_idup, comm_idup, RULE(NONE)) \
    CALL(Comm_create, comm_create, RULE(NONE)) \
    CALL(Comm_create_group, comm_create_group, RULE(NONE)) \
    CALL(Comm_split, comm_split, RULE(NONE)) \
    CALL(Comm_split_type, comm_split_type, RULE(NONE)) \
    CALL(Comm_set_info, comm_set_info, RULE(NONE)) \
    CALL(Intercomm_create, intercomm_create, RULE(NONE)) \
    CALL(Intercomm_merge, intercomm_merge, RULE(NONE)) \
    CALL(Cart_create, cart_create, RULE(NONE)) \
    CALL(Cart_sub, cart_sub, RULE(NONE)) \
    CALL(Graph_create, graph_create, RULE(NONE)) \
    CALL(Dist_graph_create, dist_graph_create, RULE(NONE)) \
    CALL(Dist_graph_create_adjacent, dist_graph_create_adjacent, RULE(NONE)) \
    CALL(Comm_spawn, comm_spawn, RULE(NONE)) \
    CALL(Comm_spawn_multiple, comm_spawn_multiple, RULE(NONE)) \
    CALL(Comm_accept, comm_accept, RULE(NONE)) \
    CALL(Comm_connect, comm_connect, RULE(NONE)) \
    CALL(Comm_join, comm_join, RULE(NONE)) \
    CALL(Comm_free, comm_free, RULE(FREE_GROUP)) \
    CALL(Comm_disconnect, comm_disconnect, RULE(FREE_GROUP)) \
    CALL(Win_free, win_free, RULE(FREE_GROUP)) \
    CALL(Win_create, win_create, RULE(NONE)) \
    CALL(Win_allocate, win_allocate, RULE(NONE)) \
    CALL(Win_allocate_shared, win_allocate_shared, RULE(NONE)) \
    CALL(Win_create_dynamic, win_create_dynamic, RULE(NONE)) \
    CALL(Win_set_info, win_set_info, RULE(NONE)) \
    CALL(Win_fence, win_fence, RULE(NONE)) \
    CALL(Win_start, win_start, RULE(NONE)) \
    CALL(Win_complete, win_complete, RULE(NONE)) \
    CALL(Win_post, win_post, RULE(NONE)) \
    CALL(Win_wait, win_wait, RULE(NONE)) \
    CALL(Win_test, win_test, RULE(NONE)) \
    CALL(Win_lock, win_lock, RULE(NONE)) \
    CALL(Win_lock_all, win_lock_all, RULE(NONE)) \
    CALL(Win_unlock, win_unlock, RULE(NONE)) \
    CALL(Win_unlock_all, win_unlock_all, RULE(NONE)) \
    CALL(Win_flush, win_flush, RULE(NONE)) \
    CALL(Win_flush_all, win_flush_all, RULE(NONE)) \
    CALL(Win_flush_local, win_flush_local, RULE(NONE)) \
    CALL(Win_flush_local_all, win_flush_local_all, RULE(NONE)) \
    CALL(Win_sync, win_sync, RULE(NONE)) \
    CALL(Put, put, PUT(1, 2, 3, 7)) \
    CALL(Rput, rput, PUT(1, 2, 3, 7)) \
    CALL(Accumulate, accumulate, PUT(1, 2, 3, 8)) \
    CALL(Raccumulate, raccumulate, PUT(1, 2, 3, 8)) \
    CALL(Get, get, GET(1, 2, 3, 7)) \
    CALL(Rget, rget, GET(1, 2, 3, 7)) \
    CALL(Get_accumulate, get_accumulate, GET(4, 5, 6, 11)) \
    CALL(Rget_accumulate, rget_accumulate, GET(4, 5, 6, 11)) \
    CALL(Fetch_and_op, fetch_and_op, GET(ONE, 2, 3, 6)) \
    CALL(Compare_and_swap, compare_and_swap, PUT(ONE, 3, 4, 6)) \
    CALL(File_open, file_open, RULE(NONE)) \
    CALL(File_close, file_close, RULE(NONE)) \
    CALL(File_delete, file_delete, RULE(NONE)) \
    CALL(File_set_size, file_set_size, RULE(NONE)) \
    CALL(File_preallocate, file_preallocate, RULE(NONE)) \
    CALL(File_get_size, file_get_size, RULE(NONE)) \
    CALL(File_set_info, file_set_info, RULE(NONE)) \
    CALL(File_set_view, file_set_view, RULE(NONE)) \
    CALL(File_set_atomicity, file_set_atomicity, RULE(NONE)) \
    CALL(File_sync, file_sync, RULE(NONE)) \
    CALL(File_seek, file_seek, RULE(NONE)) \
    CALL(File_seek_shared, file_seek_shared, RULE(NONE)) \
    CALL(File_get_position_shared, file_get_position_shared, RULE(NONE)) \
    CALL(File_read, file_read, DATA(2, 3)) \
    CALL(File_read_all, file_read_all, DATA(2, 3)) \
    CALL(File_iread, file_iread, DATA(2, 3)) \
    CALL(File_iread_all, file_iread_all, DATA(2, 3)) \
    CALL(File_read_shared, file_read_shared, DATA(2, 3)) \
    CALL(File_iread_shared, file_iread_shared, DATA(2, 3)) \
    CALL(File_read_ordered, file_read_ordered, DATA(2, 3)) \
    CALL(File_read_all_begin, file_read_all_begin, DATA(2, 3)) \
    CALL(File_read_ordered_begin, file_read_ordered_begin, DATA(2, 3)) \
    CALL(File_read_at, file_read_at, DATA(3, 4)) \
    CALL(File_read_at_all, file_read_at_all, DATA(3, 4)) \
    CALL(File_iread_at, file_iread_at, DATA(3, 4)) \
    CALL(File_iread_at_all, file_iread_at_all, DATA(3, 4)) \
    CALL(File_read_at_all_begin, file_read_at_all_begin, DATA(3, 4)) \
    CALL(File_read_all_end, file_read_all_end, RULE(NONE)) \
    CALL(File_read_at_all_end, file_read_at_all_end, RULE(NONE)) \
    CALL(File_read_ordered_end, file_read_ordered_end, RULE(NONE)) \
    CALL(File_write, file_write, DATA(2, 3)) \
    CALL(File_write_all, file_write_all, DATA(2, 3)) \
    CALL(File_iwrite, file_iwrite, DATA(2, 3)) \
    CALL(File_iwrite_all, file_iwrite_all, DATA(2, 3)) \
    CALL(File_write_shared, file_write_shared, DATA(2, 3)) \
    CALL(File_iwrite_shared, file_iwrite_shared, DATA(2, 3)) \
    CALL(File_write_ordered, file_write_ordered, DATA(2, 3)) \
    CALL(File_write_all_begin, file_write_all_begin, DATA(2, 3)) \
    CALL(File_write_ordered_begin, file_write_ordered_begin, DATA(2, 3)) \
    CALL(File_write_at, file_write_at, DATA(3, 4)) \
    CALL(File_write_at_all, file_write_at_all, DATA(3, 4)) \
    CALL(File_iwrite_at, file_iwrite_at, DATA(3, 4)) \
    CALL(File_iwrite_at_all, file_iwrite_at_all, DATA(3, 4)) \
    CALL(File_write_at_all_begin, file_write_at_all_begin, DATA(3, 4)) \
    CALL(File_write_all_end, file_write_all_end, RULE(NONE)) \
    CALL(File_write_at_all_end, file_write_at_all_end, RULE(NONE)) \
    CALL(File_write_ordered_end, file_write_ordered_end, RULE(NONE))
// clang-format on

enum ipro_mpi_call {
#define IPRO_MPI_NUMBER(name, fortran_name, payload) IPRO_MPI_##name,
    IPRO_MPI_CALLS(IPRO_MPI_NUMBER) IPRO_MPI_CALL_COUNT
};

#endif
