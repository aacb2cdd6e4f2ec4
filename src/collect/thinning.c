/* SPDX-License-Identifier: MIT */
#include "collect/thinning.h"

#include "base/forest.h"

/* By address, so that the samples of one function lie together. */
static int compare_siblings(const void *left_id, const void *right_id, void *context)
{
    const struct ipro_raw_node *nodes = context;
    const struct ipro_raw_node *left = &nodes[*(const ipro_id *)left_id], *right = &nodes[*(const ipro_id *)right_id];
    return left->module != right->module ? IPRO_COMPARE(left->module, right->module)
                                         : IPRO_COMPARE(left->address, right->address);
}

static int compare_samples(const void *left_item, const void *right_item, void *context)
{
    const struct ipro_raw_samples *left = left_item, *right = right_item;
    const uint32_t *position = context;
    if (left->location != right->location)
        return IPRO_COMPARE(left->location, right->location);
    return left->region != right->region ? IPRO_COMPARE(left->region, right->region)
                                         : IPRO_COMPARE(position[left->node], position[right->node]);
}

/* Empties the entries that are dropped, and gives the number of samples that went. */
static uint64_t thin_thread(struct ipro_raw_samples *entries, size_t count)
{
    uint64_t samples = 0, cpu_ns = 0, dropped = 0;
    for (size_t i = 0; i < count; i++) {
        samples += entries[i].samples;
        cpu_ns += entries[i].cpu_ns;
    }
    if (samples <= IPRO_THINNING_PARTS)
        return 0;

    const int64_t part_ns = (int64_t)(cpu_ns / IPRO_THINNING_PARTS);
    int64_t owed_ns = 0;
    struct ipro_raw_samples *last_kept = NULL;
    for (struct ipro_raw_samples *entry = entries; entry < entries + count; entry++) {
        if (entry->cpu_ns >= (uint64_t)part_ns)
            continue;
        owed_ns += (int64_t)entry->cpu_ns;
        bool is_kept = owed_ns > part_ns / 2 || !last_kept;
        dropped += entry->samples - is_kept;
        entry->samples = is_kept;
        entry->cpu_ns = is_kept ? (uint64_t)part_ns : 0;
        if (is_kept) {
            owed_ns -= part_ns;
            last_kept = entry;
        }
    }
    if (last_kept)
        last_kept->cpu_ns += (uint64_t)owed_ns;
    return dropped;
}

void ipro_thin_rare_stacks(struct ipro_recording *recording)
{
    struct ipro_raw_samples *entries = recording->samples.items;
    size_t count = recording->samples.count;
    struct ipro_forest forest = ipro_forest_arrange(&recording->nodes.set, compare_siblings, recording->nodes.items);
    ipro_sort(entries, count, sizeof *entries, compare_samples, forest.position);
    ipro_forest_free(&forest);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].location == entries[first].location)
            end++;
        recording->thinned_samples += thin_thread(entries + first, end - first);
    }
    recording->samples.count = 0;
    for (size_t i = 0; i < count; i++)
        if (entries[i].samples > 0)
            entries[recording->samples.count++] = entries[i];
}
