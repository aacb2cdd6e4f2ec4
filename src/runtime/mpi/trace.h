/* SPDX-License-Identifier: MIT */
/* The messages of a traced MPI call. None of this runs without a trace. */
#ifndef IPRO_RUNTIME_MPI_TRACE_H
#define IPRO_RUNTIME_MPI_TRACE_H

#include "runtime/mpi/mpi.h"

enum { IPRO_FEW_REQUESTS = 32 };

/* What must be remembered across the call. */
struct ipro_mpi_tracing {
    enum ipro_mpi_call call;
    int request_count; /* 0 unless the call may complete a receive */
    long *requests;    /* copies, since MPI clears those that complete; then room for their statuses */
    size_t mapped_bytes;
    long few[IPRO_FEW_REQUESTS * (1 + IPRO_MPI_STATUS_WORDS)];
};

/* May point an ignored status at one of its own. */
void ipro_mpi_trace_prepare(struct ipro_mpi_tracing *tracing, enum ipro_mpi_call call, long *words);
/* After the call has succeeded, with the bytes that it was counted for. */
void ipro_mpi_trace_messages(const struct ipro_mpi_tracing *tracing, struct ipro_track *track,
                             const struct ipro_mark_record *mark, const long *words, uint64_t bytes);
void ipro_mpi_trace_release(struct ipro_mpi_tracing *tracing);

#endif
