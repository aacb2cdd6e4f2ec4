/* SPDX-License-Identifier: MIT */
#include "base/set.h"

#include "base/memory.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The last word may overlap the one before, which spares a loop over single bytes. */
uint64_t ipro_hash(const void *bytes, size_t size)
{
    uint64_t hash = size, last = 0;
    for (size_t at = 0; at + sizeof last < size; at += sizeof last)
        hash = mix(hash, word_at((const char *)bytes + at));
    if (size >= sizeof last)
        last = word_at((const char *)bytes + size - sizeof last);
    for (size_t at = 0; size < sizeof last && at < size; at++)
        last = last << 8 | ((const uint8_t *)bytes)[at];
    return mix(hash, last) * UINT64_C(0xbf58476d1ce4e5b9) >> 24;
}

static char *item_at(const struct ipro_set *set, size_t id)
{
    return (char *)set->items + id * set->item_bytes;
}

static uint64_t *slot_for(const struct ipro_set *set, const void *item, uint32_t hash)
{
    size_t mask = set->slot_count - 1, slot = hash & mask;
    while (set->slots[slot] && (set->slots[slot] >> 32 != hash ||
                                memcmp(item_at(set, (ipro_id)set->slots[slot]), item, set->key_bytes) != 0))
        slot = (slot + 1) & mask;
    return &set->slots[slot];
}

static void widen(struct ipro_set *set)
{
    uint64_t *old = set->slots;
    size_t old_count = set->slot_count;
    while (3 * set->count > 2 * set->slot_count)
        set->slot_count = set->slot_count ? (set->slot_count < 1024 ? 4 : 2) * set->slot_count : 16;
    set->slots = ipro_prefer_large_pages(ipro_alloc(set->slot_count, sizeof *set->slots));
    for (size_t i = 0, mask = set->slot_count - 1; i < old_count; i++) {
        size_t slot = old[i] >> 32 & mask;
        while (old[i] && set->slots[slot])
            slot = (slot + 1) & mask;
        set->slots[slot] |= old[i];
    }
    free(old);
}

static void catch_up(struct ipro_set *set)
{
    if (3 * set->count > 2 * set->slot_count)
        widen(set);
    for (; set->indexed < set->count; set->indexed++) {
        uint32_t hash = (uint32_t)ipro_hash(item_at(set, set->indexed), set->key_bytes);
        *slot_for(set, item_at(set, set->indexed), hash) = (uint64_t)hash << 32 | set->indexed;
    }
}

static inline void index_all(struct ipro_set *set)
{
    if (set->indexed < set->count || 3 * set->count > 2 * set->slot_count)
        catch_up(set);
}

void ipro_set_init(struct ipro_set *set, size_t item_bytes, size_t key_bytes)
{
    *set = (struct ipro_set){.count = 1, .item_bytes = item_bytes, .key_bytes = key_bytes, .indexed = 1};
    set->items = ipro_grow(NULL, &set->capacity, 1, item_bytes);
}

void ipro_set_free(struct ipro_set *set)
{
    free(set->items);
    free(set->slots);
    *set = (struct ipro_set){0};
}

ipro_id ipro_set_append(struct ipro_set *set, const void *item)
{
    set->items = ipro_grow(set->items, &set->capacity, set->count + 1, set->item_bytes);
    memcpy(item_at(set, set->count), item, set->item_bytes);
    return (ipro_id)set->count++;
}

ipro_id ipro_set_add(struct ipro_set *set, const void *item)
{
    if (set->key_bytes) {
        index_all(set);
        uint32_t hash = (uint32_t)ipro_hash(item, set->key_bytes);
        uint64_t *slot = slot_for(set, item, hash);
        if (*slot)
            return (ipro_id)*slot;
        *slot = (uint64_t)hash << 32 | set->indexed++;
    }
    return ipro_set_append(set, item);
}

ipro_id ipro_set_find(const struct ipro_set *set, const void *item)
{
    if (set->key_bytes && set->indexed < set->count)
        index_all((struct ipro_set *)set);
    return set->slots ? (ipro_id)*slot_for(set, item, (uint32_t)ipro_hash(item, set->key_bytes)) : 0;
}
