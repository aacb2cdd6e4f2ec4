/* SPDX-License-Identifier: MIT */
/* What MPI and OpenMP add up for the whole process, and the spans that take their shares of it. */
#ifndef IPRO_RUNTIME_PARALLEL_PROCESS_H
#define IPRO_RUNTIME_PARALLEL_PROCESS_H

#include "runtime/regions/regions.h"
#include "runtime/regions/ticks.h"

struct ipro_parallel_record *ipro_parallel_create(struct ipro_track *track);

/* NULL when the spool is full. */
static inline struct ipro_parallel_record *ipro_parallel_of(struct ipro_track *track)
{
    struct ipro_parallel_record *record = atomic_load_explicit(&track->page->parallel, memory_order_acquire);
    return record ? record : ipro_parallel_create(track);
}

static inline struct ipro_track *ipro_track_ready(void)
{
    return ipro_track_is_current(ipro_this_track) ? ipro_this_track : ipro_track_attach();
}

static inline uint64_t ipro_ticks_now(void)
{
    return ipro_ticks_at(ipro_ticks_raw());
}

static inline void ipro_add_atomically(uint64_t *sum, uint64_t amount)
{
    if (amount)
        __atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
}

/* False if the span was in that state already. */
bool ipro_span_step(struct ipro_parallel_record *process, struct ipro_span_record *span, enum ipro_span_step step);
/* Adds it if `may_add`. NULL or any spelling of "Global" is the whole run. */
struct ipro_span_record *ipro_span_named(struct ipro_parallel_record *process, const char *name, bool may_add);

/* Behind recorder.h. */
int ipro_parallel_span(const char *name, enum ipro_span_step step);
bool ipro_parallel_read(const char *name, int scope, struct ipro_pop *pop);

/* In the runtime: gathers `bytes` from each rank into `all`, and books the wait. False if it fails. */
__attribute__((weak, visibility("hidden"))) bool ipro_mpi_gather(const void *own, void *all, size_t bytes);

#endif
