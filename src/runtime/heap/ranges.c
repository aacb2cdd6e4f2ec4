/* SPDX-License-Identifier: MIT */
#include "runtime/heap/ranges.h"

#include "runtime/kernel.h"

enum { FIRST_CAPACITY = 512 };

size_t ipro_ranges_find(const struct ipro_ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The old array stays mapped, since a child may be forked at any moment. */
static bool grow(struct ipro_ranges *ranges)
{
    size_t capacity = ranges->capacity ? 2 * ranges->capacity : FIRST_CAPACITY;
    struct ipro_range *items = ipro_map_private(capacity * sizeof *items);
    if (!items)
        return false;
    for (size_t i = 0; i < ranges->count; i++)
        items[i] = ranges->items[i];
    ranges->items = items;
    __atomic_store_n(&ranges->capacity, capacity, __ATOMIC_RELEASE);
    return true;
}

bool ipro_ranges_insert(struct ipro_ranges *ranges, size_t index, struct ipro_range range)
{
    if (ranges->count == ranges->capacity && !grow(ranges))
        return false;
    for (size_t i = ranges->count++; i > index; i--) {
        ranges->items[i] = ranges->items[i - 1];
        __asm__ volatile(""); /* or this becomes the runtime's memmove, which goes byte by byte */
    }
    ranges->items[index] = range;
    return true;
}

void ipro_ranges_remove(struct ipro_ranges *ranges, size_t index)
{
    for (ranges->count--; index < ranges->count; index++) {
        ranges->items[index] = ranges->items[index + 1];
        __asm__ volatile("");
    }
}
