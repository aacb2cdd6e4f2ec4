/* SPDX-License-Identifier: MIT */
/* Ranges of addresses that do not overlap, in order, in memory of the runtime's own. */
#ifndef IPRO_RUNTIME_HEAP_RANGES_H
#define IPRO_RUNTIME_HEAP_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ipro_range {
    uint64_t start;
    uint64_t end;
    uint32_t tag;
};

/* Starts zeroed. */
struct ipro_ranges {
    struct ipro_range *items;
    size_t count;
    struct ipro_range *room; /* with space at both ends, since the kernel hands out addresses downwards */
    size_t capacity;
};

/* The index of the first that ends after `address`, or `count`. */
size_t ipro_ranges_find(const struct ipro_ranges *ranges, uint64_t address);
/* False when there is no memory. */
bool ipro_ranges_insert(struct ipro_ranges *ranges, size_t index, struct ipro_range range);
void ipro_ranges_remove(struct ipro_ranges *ranges, size_t index);

#endif
