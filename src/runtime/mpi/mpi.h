/* SPDX-License-Identifier: MIT */
/* What the files that measure MPI share. */
#ifndef IPRO_RUNTIME_MPI_MPI_H
#define IPRO_RUNTIME_MPI_MPI_H

#include "runtime/mpi/calls.h"
#include "runtime/regions/tracks.h"

enum { IPRO_MPI_WORDS = 13, IPRO_MPI_STATUS_WORDS = 8 };

/* Each gives an int, in a word whose upper half means nothing. */
typedef long ipro_mpi_function(long, long, long, long, long, long, long, long, long, long, long, long, long);

enum ipro_mpi_rule {
    IPRO_RULE_INIT,
    IPRO_RULE_FINALIZE,
    IPRO_RULE_NONE,
    IPRO_RULE_UNKNOWN,
    IPRO_RULE_FREE_GROUP,
    IPRO_RULE_FREE_REQUEST,
    IPRO_RULE_PREPARE_SEND,
    IPRO_RULE_PREPARE_RECEIVE,
    IPRO_RULE_START, /* those with a payload start here */
    IPRO_RULE_START_ALL,
    IPRO_RULE_DATA,
    IPRO_RULE_SEND,
    IPRO_RULE_RECEIVE,
    IPRO_RULE_PUT,
    IPRO_RULE_GET,
    IPRO_RULE_ROOTED,
    IPRO_RULE_GATHER,
    IPRO_RULE_GATHER_V,
    IPRO_RULE_ALLGATHER,
    IPRO_RULE_ALLGATHER_V,
    IPRO_RULE_SCATTER,
    IPRO_RULE_SCATTER_V,
    IPRO_RULE_ALLTOALL,
    IPRO_RULE_ALLTOALL_V,
    IPRO_RULE_ALLTOALL_W,
    IPRO_RULE_REDUCE_SCATTER,
    IPRO_RULE_REDUCE_SCATTER_BLOCK,
};

/* The numbers are places among the arguments. */
struct ipro_mpi_description {
    char name[IPRO_MPI_NAME_BYTES - sizeof "MPI_" + 1];
    uint8_t rule;
    uint8_t count;
    uint8_t type;
    uint8_t peer; /* or the root, or a receive's status */
    uint8_t group;
};

extern const struct ipro_mpi_description ipro_mpi_calls[IPRO_MPI_CALL_COUNT];

/* The library that the process has started. Handles are passed as words. */
extern struct ipro_mpi_library {
    size_t handle_bytes;
    long world;
    long byte_type;
    long in_place;
    long status_ignore;
    long status_bytes;
    int source_index; /* among the ints of a status */
    int no_process;   /* MPI_PROC_NULL */
    int rank;
    int size;
    int (*type_size)(long type, long long *bytes);
    int (*get_count)(const void *status, long type, int *count);
    int (*get_elements)(const void *status, long type, long long *count);
    int (*test_cancelled)(const void *status, int *is_cancelled);
    int (*comm_rank)(long communicator, int *rank);
    int (*comm_size)(long communicator, int *size);
    int (*comm_test_inter)(long communicator, int *is_inter);
    int (*comm_remote_size)(long communicator, int *size);
    int (*comm_group)(long communicator, long *group);
    int (*comm_remote_group)(long communicator, long *group);
    int (*win_get_group)(long window, long *group);
    int (*translate_ranks)(long group, int count, const int *ranks, long other_group, int *other_ranks);
    int (*group_free)(long *group);
    int (*allgather)(const void *own, int count, long type, void *all, int each, long each_type, long communicator);
} ipro_mpi;

/* After MPI_Init. Fills in `ipro_mpi` and `name`; false if the library is of no known kind. */
bool ipro_mpi_identify(const void *caller, char name[IPRO_MPI_LIBRARY_BYTES]);

static inline long ipro_mpi_handle(long word)
{
    return ipro_mpi.handle_bytes == sizeof(long) ? word : (long)(uint32_t)word;
}

static inline long ipro_mpi_handle_at(long array, int index)
{
    return ipro_mpi.handle_bytes == sizeof(long) ? ((const long *)array)[index] : ((const uint32_t *)array)[index];
}

long ipro_mpi_measure(enum ipro_mpi_call call, ipro_mpi_function *next, long *words, const void *site);

/* Before the call, which may free what an argument names. */
void ipro_mpi_prepare(const struct ipro_mpi_description *call, long *words, long *spare_status);
/* After it has succeeded. Gives its bytes, and books any traffic with a peer. */
uint64_t ipro_mpi_payload(struct ipro_track *track, const struct ipro_mpi_description *call, const long *words);
/* The peer of a persistent send, and its bytes; negative for any other request. */
int ipro_mpi_prepared_send(long handle, uint64_t *bytes);

/* In MPI_COMM_WORLD; negative for none. */
int ipro_mpi_world_rank(long group, bool is_window, int rank);
void ipro_mpi_forget_groups(void);
/* Changes whenever a communicator or a window is freed. */
uint32_t ipro_mpi_group_generation(void);

#endif
