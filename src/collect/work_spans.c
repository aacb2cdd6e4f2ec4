/* SPDX-License-Identifier: MIT */
/* For how long the threads that declared work in a region were in it together, which says whether they worked side by
 * side or in turn. Each is taken to have spent all its time there from its first declaration on. */
#include "collect/marks.h"

#include "profile/regions.h"

#include <math.h>

struct span {
    ipro_id region;
    ipro_id location;
    double start, seconds;
};

typedef IPRO_VECTOR(struct span) span_list;

static span_list spans_of(const struct ipro_recording *recording)
{
    const struct ipro_raw_mark *marks = recording->marks.items;
    uint64_t *first_raw = ipro_alloc(recording->marks.count, sizeof *first_raw);
    span_list spans = {0};
    for (size_t id = recording->marks.count; id-- > 1;) {
        const struct ipro_raw_mark *mark = &marks[id];
        uint64_t first = mark->kind == IPRO_KIND_WORK ? mark->set_at_raw : first_raw[id];
        if (first && (!first_raw[mark->parent] || first < first_raw[mark->parent]))
            first_raw[mark->parent] = first;
        const struct ipro_raw_timing *timing = &ipro_image_of_thread(recording, mark->thread)->timing;
        if (first && ipro_kind_is_region(mark->kind) && mark->region)
            IPRO_PUSH(spans, {mark->region, recording->threads.items[mark->thread].location,
                              ipro_raw_to_seconds(timing, first),
                              (double)(mark->visits.ticks + mark->continued_ticks) * timing->seconds_per_tick});
    }
    free(first_raw);
    return spans;
}

static int by_region_and_start(const void *left_item, const void *right_item, void *context)
{
    const struct span *left = left_item, *right = right_item;
    (void)context;
    return left->region != right->region ? IPRO_COMPARE(left->region, right->region)
                                         : IPRO_COMPARE(left->start, right->start);
}

void ipro_add_work_spans(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    static const struct ipro_metric metric = {IPRO_METRIC_REGION_ELAPSED, "s", "max", true, NULL};
    span_list spans = spans_of(recording);
    ipro_sort(spans.items, spans.count, sizeof *spans.items, by_region_and_start, NULL);
    for (size_t first = 0, end = 0; first < spans.count; first = end) {
        const struct span *head = &spans.items[first];
        double covered = 0, until = -INFINITY;
        for (; end < spans.count && spans.items[end].region == head->region; end++) {
            const struct span *span = &spans.items[end];
            covered += fmax(span->start + span->seconds - fmax(until, span->start), 0);
            until = fmax(until, span->start + span->seconds);
        }
        if (end - first > 1)
            IPRO_PUSH(profile->values, {covered, IPRO_SET_ADD(profile->contexts, .region = head->region),
                                        head->location, ipro_profile_declare_metric(profile, metric)});
    }
    free(spans.items);
}
