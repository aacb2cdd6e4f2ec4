/* SPDX-License-Identifier: MIT */
/* What a program tells besides its regions: iterations, counters, work and metadata. */
#include "runtime/regions/regions.h"

#include "runtime/regions/ticks.h"
#include "runtime/spool_writer.h"

#include <string.h>

enum { MAX_TEXT_BYTES = 1 << 16 };

static struct ipro_track *track_unless_paused(void)
{
    if (ipro_track_is_plain(ipro_this_track))
        return ipro_this_track;
    return ipro_ticks_are_paused() ? NULL : ipro_track_attach();
}

static void add_point(struct ipro_loop_record *loop, uint64_t raw)
{
    if (loop->point_count == IPRO_LOOP_POINTS) {
        loop->point_count /= 2;
        for (size_t i = 1; i < loop->point_count; i++)
            loop->points[i] = loop->points[2 * i];
        loop->interval = (raw - loop->points[0].raw) / (IPRO_LOOP_POINTS / 2);
    }
    loop->points[loop->point_count] = loop->latest;
    loop->point_count++;
}

/* An OpenMP worker never opens its team's loop, so for it all time counts. */
void ipro_loop_note_time(struct ipro_mark_record *region, uint64_t raw)
{
    uint64_t finished = region->visits.ticks + region->continued_ticks;
    region->loop->latest.ticks = finished + ipro_ticks_between(region->opened_at, ipro_ticks_at(raw));
    region->loop->latest.raw = raw;
}

static bool add_loop_record(struct ipro_mark_record *region)
{
    struct ipro_loop_record *loop = ipro_spool_reserve(sizeof *loop, NULL);
    if (!loop) {
        ipro_spool_count_loss(IPRO_LOST_MARKS);
        return false;
    }
    loop->mark = region->cell;
    ipro_spool_publish(&loop->record, IPRO_RECORD_LOOP);
    region->loop = loop;
    return true;
}

/* The loop that an OpenMP worker's team was started in counts too. */
static struct ipro_mark_record *innermost_loop(const struct ipro_track *track)
{
    struct ipro_mark_record *region = track->innermost;
    while (region != track->floor && !(region->source & IPRO_SOURCE_LOOP))
        region = region->parent;
    if (region != track->floor)
        return region;
    const struct ipro_mark_record *lent = track->lender;
    if (!lent || lent->depth != region->depth)
        return NULL;
    for (; region->parent && !(lent->source & IPRO_SOURCE_LOOP); lent = lent->parent)
        region = region->parent;
    return region->parent ? region : NULL;
}

void ipro_regions_iteration(void)
{
    struct ipro_track *track = track_unless_paused();
    if (!track || track->folded_depth > 0)
        return;
    struct ipro_mark_record *region = innermost_loop(track);
    if (!region) {
        ipro_mark_mistake(track, track->innermost, IPRO_KIND_STRAY_ITERATION, "", 0);
        return;
    }
    if (!region->loop && !add_loop_record(region))
        return;
    struct ipro_loop_record *loop = region->loop;
    uint64_t raw = ipro_ticks_raw();
    ipro_loop_note_time(region, raw);
    if (loop->point_count == 0 || raw - loop->points[loop->point_count - 1].raw >= loop->interval)
        add_point(loop, raw);
    loop->latest.iterations++;
}

IPRO_ALWAYS_INLINE void add_amount(enum ipro_mark_kind kind, const char *name, size_t bytes, double amount)
{
    struct ipro_track *track = track_unless_paused();
    if (!track)
        return;
    struct ipro_mark_record *counter = ipro_mark_cached(track, track->innermost, kind, name, bytes);
    if (!counter)
        counter = ipro_mark_child(track, track->innermost, kind, name, bytes);
    if (counter && kind == IPRO_KIND_WORK && !counter->set_at_raw)
        counter->set_at_raw = ipro_ticks_raw();
    if (counter && __builtin_isfinite(amount))
        counter->number += amount;
    else
        ipro_spool_count_loss(IPRO_LOST_VALUES);
}

void ipro_regions_count(const char *name, size_t bytes, double amount)
{
    add_amount(IPRO_KIND_COUNTER, name, bytes, amount);
}

void ipro_regions_work(double bytes, double flops, double items)
{
    if (bytes != 0)
        add_amount(IPRO_KIND_WORK, "bytes", sizeof "bytes" - 1, bytes);
    if (flops != 0)
        add_amount(IPRO_KIND_WORK, "flops", sizeof "flops" - 1, flops);
    if (items != 0)
        add_amount(IPRO_KIND_WORK, "items", sizeof "items" - 1, items);
}

/* Room doubles, so a value that is set again and again takes no more than twice its longest. */
static bool set_text(struct ipro_mark_record *mark, const char *text, size_t bytes)
{
    struct ipro_text_record *record = mark->text;
    size_t room = record ? (size_t)record->record.cells * IPRO_SPOOL_CELL_BYTES - sizeof *record : 0;
    if (bytes >= room && !(record = ipro_spool_reserve(sizeof *record + room + bytes + 1, NULL)))
        return false;
    record->mark = mark->cell;
    memcpy(record->text, text, bytes);
    record->text[bytes] = '\0';
    ipro_spool_publish(&record->record, IPRO_RECORD_TEXT);
    mark->text = record;
    return true;
}

void ipro_regions_describe(const char *key, size_t key_bytes, const char *text, size_t text_bytes, double number)
{
    struct ipro_track *track = ipro_track_attach();
    if (!track)
        return;
    struct ipro_mark_record *mark = ipro_mark_child(track, track->root, IPRO_KIND_METADATA, key, key_bytes);
    if (!mark || (text ? !set_text(mark, text, text_bytes < MAX_TEXT_BYTES ? text_bytes : MAX_TEXT_BYTES)
                       : !__builtin_isfinite(number))) {
        ipro_spool_count_loss(IPRO_LOST_VALUES);
        return;
    }
    mark->number = text ? __builtin_nan("") : number;
    mark->set_at_raw = ipro_ticks_raw();
}
