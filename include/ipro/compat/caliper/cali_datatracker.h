/* SPDX-License-Identifier: MIT */
/* Labels for memory. Only Caliper's services that ipro lacks would use them, so they are accepted and not kept. */
#ifndef IPRO_CALIPER_DATATRACKER_H
#define IPRO_CALIPER_DATATRACKER_H

#include <stddef.h>

static __inline__ void cali_datatracker_track(const void *memory, const char *label, size_t bytes)
{
    (void)memory, (void)label, (void)bytes;
}

static __inline__ void cali_datatracker_track_dimensional(const void *memory, const char *label, size_t item_bytes,
                                                          const size_t *extents, size_t rank)
{
    (void)memory, (void)label, (void)item_bytes, (void)extents, (void)rank;
}

static __inline__ void cali_datatracker_untrack(const void *memory)
{
    (void)memory;
}

#define CALI_DATATRACKER_TRACK(memory, ...) cali_datatracker_track(memory, "", __VA_ARGS__)
#define CALI_DATATRACKER_TRACK_DIMENSIONAL(memory, ...) cali_datatracker_track_dimensional(memory, "", __VA_ARGS__)
#define CALI_DATATRACKER_UNTRACK(memory) cali_datatracker_untrack(memory)

#endif
