/* SPDX-License-Identifier: MIT */
/* Reads the records of spool/heap.h. */
#include "collect/image_reader.h"

static struct ipro_raw_heap *heap_of(const struct ipro_image_reader *reader)
{
    const struct ipro_recording *recording = reader->recording;
    struct ipro_raw_heap *last = recording->heaps.count ? &recording->heaps.items[recording->heaps.count - 1] : NULL;
    return last && last->image == reader->image ? last : NULL;
}

bool ipro_read_heap(struct ipro_image_reader *reader, const struct ipro_record *record, size_t cell)
{
    const struct ipro_heap_record *heap = (const struct ipro_heap_record *)record;
    (void)cell;
    if (heap_of(reader) || heap->scan_state >= IPRO_SCAN_STATES || heap->heap.point >= IPRO_LEVEL_POINTS ||
        heap->mapped.point >= IPRO_LEVEL_POINTS)
        return false;
    IPRO_PUSH(reader->recording->heaps, {.image = reader->image, .record = *heap});
    return true;
}

static bool is_count(double count)
{
    return count >= 0 && count < 1e30;
}

bool ipro_read_site(struct ipro_image_reader *reader, const struct ipro_record *record, size_t cell)
{
    const struct ipro_site_record *site = (const struct ipro_site_record *)record;
    uint64_t key = site->node.key, kind = (key >> IPRO_KEY_PREFIX_SHIFT) - IPRO_SITE_KEY_PREFIX;
    uint64_t thread = key & IPRO_CELL_MASK, region = key >> IPRO_CELL_BITS & IPRO_CELL_MASK;
    (void)cell;
    if (!heap_of(reader) || kind > IPRO_SITE_MAPPINGS || !is_count(site->allocations) ||
        !ipro_refers_to(reader, site->node.parent, IPRO_RECORD_FRAME) ||
        (thread && !ipro_refers_to(reader, thread, IPRO_RECORD_THREAD)) ||
        (region && !ipro_refers_to(reader, region, IPRO_RECORD_MARK)))
        return false;
    if (site->allocations > 0)
        IPRO_PUSH(reader->recording->sites, {.heap = reader->recording->heaps.count - 1,
                                             .thread = thread ? reader->cells[thread].index + 1 : 0,
                                             .node = reader->cells[site->node.parent].index,
                                             .mark = reader->cells[region].index,
                                             .kind = (enum ipro_site_kind)kind,
                                             .record = *site});
    return true;
}

bool ipro_read_sizes(struct ipro_image_reader *reader, const struct ipro_record *record, size_t cell)
{
    const double *counts = ((const struct ipro_sizes_record *)record)->counts;
    struct ipro_raw_heap *heap = heap_of(reader);
    (void)cell;
    for (size_t size = 0; size < IPRO_SIZE_CLASSES; size++) {
        if (!heap || !is_count(counts[size]))
            return false;
        heap->sizes[size] += counts[size];
    }
    return true;
}
