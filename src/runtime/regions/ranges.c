/* SPDX-License-Identifier: MIT */
/* Ranges may overlap, and end on another thread. One lies under the region where it started, and its visit goes to the
 * thread that ends it. It takes nothing from the self time around it, and no sample nests under it. */
#include "runtime/regions/regions.h"

#include "runtime/regions/ticks.h"
#include "runtime/spool_writer.h"

enum { MAX_OPEN_RANGES = 4096 };

static struct {
    _Atomic uint64_t id; /* 0 when free; otherwise its remainder is this slot's index */
    const struct ipro_mark_record *region;
    uint64_t started_raw;
    uint64_t started_at;
} slots[MAX_OPEN_RANGES];
static _Atomic uint64_t last_id;

uint64_t ipro_regions_start_range(const char *name, size_t bytes)
{
    struct ipro_track *track = ipro_track_attach();
    if (!track || ipro_ticks_are_paused() || track->innermost->kind == IPRO_KIND_FOLDED)
        return 0;
    const struct ipro_mark_record *region = ipro_mark_region(track, track->innermost, name, bytes);
    for (int attempt = 0; region && attempt < MAX_OPEN_RANGES; attempt++) {
        uint64_t id = ++last_id, none = 0;
        size_t slot = id % MAX_OPEN_RANGES;
        if (atomic_compare_exchange_strong(&slots[slot].id, &none, id)) {
            slots[slot].region = region;
            slots[slot].started_raw = ipro_ticks_raw();
            slots[slot].started_at = ipro_ticks_at(slots[slot].started_raw);
            return id;
        }
    }
    ipro_spool_count_loss(IPRO_LOST_MARKS);
    return 0;
}

void ipro_regions_end_range(uint64_t range)
{
    size_t slot = range % MAX_OPEN_RANGES;
    struct ipro_track *track = range && slots[slot].id == range ? ipro_track_attach() : NULL;
    if (!track)
        return;
    uint64_t raw = ipro_ticks_raw(), started_raw = slots[slot].started_raw, started_at = slots[slot].started_at;
    const struct ipro_mark_record *started = slots[slot].region;
    if (!atomic_compare_exchange_strong(&slots[slot].id, &range, 0))
        return;
    struct ipro_mark_record *region = ipro_mark_copy(track, started);
    if (region->depth != started->depth) {
        ipro_spool_count_loss(IPRO_LOST_MARKS);
        return;
    }
    region->is_range = true;
    ipro_visit_sums_add(&region->visits, ipro_ticks_between(started_at, ipro_ticks_at(raw)));
    struct ipro_trace_visit *traced = ipro_trace_begin(track, region, started_raw);
    if (traced) {
        traced->end_raw = raw;
        traced->region |= IPRO_TRACE_OVERLAPS;
    }
}
