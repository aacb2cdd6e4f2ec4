/* SPDX-License-Identifier: MIT */
/* A visit takes its place in the trace when it begins, so a full trace is the start of the run, properly nested. */
#include "runtime/regions/regions.h"

#include "runtime/spool_writer.h"

static _Atomic uint64_t visits_granted;

void ipro_trace_reset(void)
{
    visits_granted = 0;
}

static bool add_chunk(struct ipro_track *track)
{
    uint64_t limit = ipro_timing->trace_limit, first = atomic_load_explicit(&visits_granted, memory_order_relaxed);
    if (first >= limit || (first = atomic_fetch_add(&visits_granted, IPRO_TRACE_CHUNK_VISITS)) >= limit)
        return false;
    struct ipro_trace_record *chunk = ipro_spool_reserve(sizeof *chunk, NULL);
    if (!chunk)
        return false;
    ipro_spool_publish(&chunk->record, IPRO_RECORD_TRACE);
    track->trace = chunk;
    track->trace_room = limit - first < IPRO_TRACE_CHUNK_VISITS ? (uint32_t)(limit - first) : IPRO_TRACE_CHUNK_VISITS;
    return true;
}

struct ipro_trace_visit *ipro_trace_begin(struct ipro_track *track, const struct ipro_mark_record *region, uint64_t raw)
{
    if (!ipro_timing->trace_limit)
        return NULL;
    if ((!track->trace || track->trace->count >= track->trace_room) && !add_chunk(track)) {
        atomic_fetch_add_explicit(&ipro_timing->untraced_visits, 1, memory_order_relaxed);
        return NULL;
    }
    struct ipro_trace_record *chunk = track->trace;
    uint32_t index = chunk->count;
    if (index >= IPRO_TRACE_CHUNK_VISITS) /* a signal handler took the last place */
        return NULL;
    chunk->count = index + 1;
    chunk->visits[index] = (struct ipro_trace_visit){.begin_raw = raw, .region = region->cell};
    return &chunk->visits[index];
}
