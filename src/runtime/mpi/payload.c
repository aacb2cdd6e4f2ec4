/* SPDX-License-Identifier: MIT */
/* A call's bytes: what this rank hands to MPI, or for a receive or a get what it takes. MPI ignores some arguments on
 * some ranks, and those may hold anything, so only the significant ones are looked at. */
#include "runtime/mpi/mpi.h"

#include "runtime/regions/marks.h"
#include "runtime/spool_writer.h"

enum { ONE = IPRO_MPI_WORDS, REQUEST_BITS = 14, REQUEST_PROBES = 64 };

#define RULE(name) .rule = IPRO_RULE_##name
#define DATA(count, type) IPRO_RULE_DATA, count, type, 0, 0
#define ROOTED(count, type, root) IPRO_RULE_ROOTED, count, type, root, 0
#define RECEIVE(type, status) IPRO_RULE_RECEIVE, 0, type, status, 0
#define SEND(...) IPRO_RULE_SEND, __VA_ARGS__
#define PUT(...) IPRO_RULE_PUT, __VA_ARGS__
#define GET(...) IPRO_RULE_GET, __VA_ARGS__
#define DESCRIBE(call, fortran_name, ...) {.name = #call, __VA_ARGS__},

const struct ipro_mpi_description ipro_mpi_calls[IPRO_MPI_CALL_COUNT] = {IPRO_MPI_CALLS(DESCRIBE)};

static uint64_t bytes_of(long count, long type)
{
    long long size = 0;
    return (int)count > 0 && ipro_mpi.type_size(type, &size) == 0 && size > 0 ? (uint64_t)(int)count * (uint64_t)size
                                                                              : 0;
}

static int own_rank(long communicator)
{
    int rank = 0;
    ipro_mpi.comm_rank(communicator, &rank);
    return rank;
}

static bool is_inter(long communicator)
{
    int answer = 0;
    ipro_mpi.comm_test_inter(communicator, &answer);
    return answer;
}

static int size_of(long communicator, bool of_partners)
{
    int size = 0;
    (of_partners && is_inter(communicator) ? ipro_mpi.comm_remote_size : ipro_mpi.comm_size)(communicator, &size);
    return size;
}

static uint64_t bytes_of_each(long counts, int size, long type)
{
    uint64_t items = 0;
    for (int i = 0; i < size; i++)
        items += (uint64_t)((const int *)counts)[i];
    return items ? items * bytes_of(1, type) : 0;
}

static void book_traffic(struct ipro_track *track, int peer, bool is_fetched, uint64_t bytes)
{
    if (peer < 0)
        return;
    char name[] = {is_fetched ? 'g' : 's', 0, 0, 0, 0, 0, 0, 0};
    __builtin_memcpy(name + sizeof peer, &peer, sizeof peer);
    struct ipro_mark_record *mark = ipro_mark_cached(track, track->root, IPRO_KIND_TRAFFIC, name, sizeof name);
    if (!mark && !(mark = ipro_mark_child(track, track->root, IPRO_KIND_TRAFFIC, name, sizeof name))) {
        ipro_spool_count_loss(IPRO_LOST_MPI);
        return;
    }
    mark->traffic.peer = peer;
    mark->traffic.is_fetched = is_fetched;
    mark->traffic.messages++;
    mark->traffic.bytes += bytes;
}

/* Persistent sends, from their making to their freeing. An entry keeps its handle, which MPI will use again. */
static struct request {
    _Atomic long handle;
    int peer;
    uint64_t bytes;
} requests[(1 << REQUEST_BITS) + REQUEST_PROBES];

static struct request *request_of(long handle, bool may_add)
{
    struct request *request = &requests[(uint64_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REQUEST_BITS)];
    for (int probe = 0; probe < REQUEST_PROBES; probe++, request++) {
        long held = request->handle;
        if (held == handle || (!held && may_add && atomic_compare_exchange_strong(&request->handle, &held, handle)))
            return request;
        if (!held)
            return NULL;
    }
    if (may_add)
        ipro_spool_count_loss(IPRO_LOST_MPI);
    return NULL;
}

static void note_request(long pointer, int peer, uint64_t bytes)
{
    struct request *request = request_of(ipro_mpi_handle_at(pointer, 0), peer >= 0);
    if (request) {
        request->peer = peer;
        request->bytes = bytes;
    }
}

int ipro_mpi_prepared_send(long handle, uint64_t *bytes)
{
    const struct request *request = request_of(handle, false);
    *bytes = request ? request->bytes : 0;
    return request ? request->peer : -1;
}

static uint64_t start_requests(struct ipro_track *track, int count, long handles)
{
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++) {
        const struct request *request = request_of(ipro_mpi_handle_at(handles, i), false);
        if (request && request->peer >= 0) {
            book_traffic(track, request->peer, false, request->bytes);
            bytes += request->bytes;
        }
    }
    return bytes;
}

void ipro_mpi_prepare(const struct ipro_mpi_description *call, long *words, long *spare_status)
{
    if (call->rule == IPRO_RULE_RECEIVE && words[call->peer] == ipro_mpi.status_ignore)
        words[call->peer] = (long)spare_status;
    else if (call->rule == IPRO_RULE_FREE_REQUEST && words[0])
        note_request(words[0], -1, 0);
    else if (call->rule == IPRO_RULE_FREE_GROUP)
        ipro_mpi_forget_groups();
}

static uint64_t of_all_to_all_w(const long *words, bool is_in_place)
{
    uint64_t bytes = 0;
    const int *counts = (const int *)words[is_in_place ? 5 : 1];
    for (int i = 0, size = size_of(words[8], true); i < size; i++)
        bytes += counts[i] > 0 ? bytes_of(counts[i], ipro_mpi_handle_at(words[is_in_place ? 7 : 3], i)) : 0;
    return bytes;
}

/* Between two groups, the root's own group passes a negative root and takes part with nothing that is counted. */
static uint64_t of_collective(enum ipro_mpi_rule rule, const long *words)
{
    bool is_in_place = words[0] == ipro_mpi.in_place;
    switch (rule) {
    case IPRO_RULE_GATHER:
    case IPRO_RULE_ALLGATHER:
        if (rule == IPRO_RULE_GATHER && (int)words[6] < 0)
            return 0;
        return is_in_place ? bytes_of(words[4], words[5]) : bytes_of(words[1], words[2]);
    case IPRO_RULE_GATHER_V:
    case IPRO_RULE_ALLGATHER_V:
        if (rule == IPRO_RULE_GATHER_V && (int)words[7] < 0)
            return 0;
        return is_in_place
                   ? bytes_of(((const int *)words[4])[own_rank(words[rule == IPRO_RULE_GATHER_V ? 8 : 7])], words[6])
                   : bytes_of(words[1], words[2]);
    case IPRO_RULE_SCATTER:
        if ((int)words[6] != own_rank(words[7]) || is_inter(words[7]))
            return 0;
        return bytes_of(words[1], words[2]) * (uint64_t)size_of(words[7], false);
    case IPRO_RULE_SCATTER_V:
        if ((int)words[7] != own_rank(words[8]) || is_inter(words[8]))
            return 0;
        return bytes_of_each(words[1], size_of(words[8], false), words[3]);
    case IPRO_RULE_ALLTOALL:
        return (is_in_place ? bytes_of(words[4], words[5]) : bytes_of(words[1], words[2])) *
               (uint64_t)size_of(words[6], true);
    case IPRO_RULE_ALLTOALL_V:
        return bytes_of_each(words[is_in_place ? 5 : 1], size_of(words[8], true), words[is_in_place ? 7 : 3]);
    case IPRO_RULE_ALLTOALL_W:
        return of_all_to_all_w(words, is_in_place);
    case IPRO_RULE_REDUCE_SCATTER:
        return bytes_of_each(words[2], size_of(words[5], false), words[3]);
    case IPRO_RULE_REDUCE_SCATTER_BLOCK:
        return bytes_of(words[2], words[3]) * (uint64_t)size_of(words[5], false);
    default:
        return 0;
    }
}

static uint64_t with_peer(struct ipro_track *track, const struct ipro_mpi_description *call, const long *words)
{
    if ((int)words[call->peer] < 0) /* MPI_PROC_NULL */
        return 0;
    uint64_t bytes = bytes_of(call->count == ONE ? 1 : words[call->count], words[call->type]);
    book_traffic(track, ipro_mpi_world_rank(words[call->group], call->rule != IPRO_RULE_SEND, (int)words[call->peer]),
                 call->rule == IPRO_RULE_GET, bytes);
    return bytes;
}

static __attribute__((noinline)) uint64_t by_rule(struct ipro_track *track, const struct ipro_mpi_description *call,
                                                  const long *words)
{
    int count = 0;
    switch (call->rule) {
    case IPRO_RULE_ROOTED:
        return (int)words[call->peer] < 0 ? 0 : bytes_of(words[call->count], words[call->type]);
    case IPRO_RULE_SEND:
    case IPRO_RULE_PUT:
    case IPRO_RULE_GET:
        return with_peer(track, call, words);
    case IPRO_RULE_RECEIVE:
        if (ipro_mpi.get_count((const void *)words[call->peer], ipro_mpi.byte_type, &count) == 0 && count >= 0)
            return (uint64_t)count;
        ipro_mpi.get_count((const void *)words[call->peer], words[call->type], &count); /* over 2 GiB */
        return bytes_of(count, words[call->type]);
    case IPRO_RULE_PREPARE_SEND:
        note_request(words[6], ipro_mpi_world_rank(words[5], false, (int)words[3]), bytes_of(words[1], words[2]));
        return 0;
    case IPRO_RULE_PREPARE_RECEIVE:
        note_request(words[6], -1, 0);
        return 0;
    case IPRO_RULE_START:
        return start_requests(track, 1, words[0]);
    case IPRO_RULE_START_ALL:
        return start_requests(track, (int)words[0], words[1]);
    default:
        return of_collective(call->rule, words);
    }
}

uint64_t ipro_mpi_payload(struct ipro_track *track, const struct ipro_mpi_description *call, const long *words)
{
    return call->rule == IPRO_RULE_DATA ? bytes_of(words[call->count], words[call->type]) : by_rule(track, call, words);
}
