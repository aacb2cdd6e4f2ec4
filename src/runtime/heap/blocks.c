/* SPDX-License-Identifier: MIT */
#include "runtime/heap/blocks.h"

#include "runtime/heap/heap.h"

/* A table is three quarters full at most and grows by two fifths, so a block takes 21 to 30 bytes. While all of them
 * are small they are kept much emptier, since a collision costs a mispredicted branch. */
enum { SMALL_BYTES = 1 << 20, SHARD_BITS = 10, NEIGHBOURHOOD_BITS = 18, LAST_GENERATION = 15, FEW_TO_SORT = 16 };

struct table {
    uint64_t capacity;
    uint64_t count;
    uint64_t most_count;
    uint64_t padding; /* so that no slot lies in two cache lines */
    struct ipro_block slots[];
};

static struct shard {
    _Alignas(64) atomic_bool lock;
    _Atomic(struct table *) table;
} shards[1 << SHARD_BITS];

unsigned ipro_block_generation;
static const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);

static struct shard *shard_of(uint64_t address)
{
    return &shards[(address >> NEIGHBOURHOOD_BITS) * odd >> (64 - SHARD_BITS)];
}

static uint64_t home_of(const struct table *table, uint64_t address)
{
    uint64_t hash = address * odd;
    return ((hash ^ hash >> 32) * odd >> 32) * table->capacity >> 32;
}

static uint64_t after(const struct table *table, uint64_t slot)
{
    return slot + 1 == table->capacity ? 0 : slot + 1;
}

static inline uint64_t slot_of(const struct table *table, uint64_t address)
{
    uint64_t slot = home_of(table, address);
    while (table->slots[slot].address && table->slots[slot].address != address)
        slot = after(table, slot);
    return slot;
}

static size_t bytes_of(const struct table *table)
{
    return table ? sizeof *table + table->capacity * sizeof *table->slots : 0;
}

static __attribute__((noinline)) struct table *grow(struct shard *shard)
{
    struct table *old = shard->table;
    bool is_small = ipro_heap->record->table_bytes < SMALL_BYTES && (!old || old->most_count < old->capacity / 2);
    if (old && !is_small && old->most_count < old->capacity / 4 * 3) {
        old->most_count = old->capacity / 4 * 3;
        return old;
    }
    size_t bytes = (bytes_of(old) / 5 * 7 / IPRO_SMALLEST_PAGE_BYTES + 1) * IPRO_SMALLEST_PAGE_BYTES;
    long mapped =
        IPRO_KERNEL(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (mapped < 0)
        return NULL;
    struct table *table = (struct table *)mapped;
    table->capacity = (bytes - sizeof *table) / sizeof *table->slots;
    table->most_count = is_small ? table->capacity / 8 : table->capacity / 4 * 3;
    for (size_t i = 0; old && i < old->capacity; i++) {
        if (old->slots[i].address) {
            table->slots[slot_of(table, old->slots[i].address)] = old->slots[i];
            table->count++;
        }
    }
    shard->table = table;
    ipro_heap->record->table_bytes += bytes - bytes_of(old);
    if (old)
        IPRO_KERNEL(SYS_munmap, old, bytes_of(old));
    return table;
}

bool ipro_blocks_add(struct ipro_block block, struct ipro_block *replaced)
{
    struct shard *shard = shard_of(block.address);
    ipro_lock(&shard->lock);
    struct table *table = shard->table;
    if (!table || table->count >= table->most_count)
        table = grow(shard);
    if (table) {
        struct ipro_block *slot = &table->slots[slot_of(table, block.address)];
        *replaced = *slot;
        table->count += !slot->address;
        *slot = block;
    }
    ipro_unlock(&shard->lock);
    return table;
}

static void close_gap(struct table *table, uint64_t gap)
{
    for (uint64_t slot = after(table, gap); table->slots[slot].address; slot = after(table, slot)) {
        uint64_t home = home_of(table, table->slots[slot].address);
        if (gap < slot ? home <= gap || home > slot : home <= gap && home > slot) {
            table->slots[gap] = table->slots[slot];
            gap = slot;
        }
    }
    table->slots[gap] = (struct ipro_block){0};
    table->count--;
}

struct ipro_block ipro_blocks_take(uint64_t address)
{
    struct shard *shard = shard_of(address);
    struct ipro_block block = {0};
    ipro_lock(&shard->lock);
    struct table *table = shard->table;
    if (table) {
        uint64_t slot = slot_of(table, address);
        block = table->slots[slot];
        if (block.address)
            close_gap(table, slot);
    }
    ipro_unlock(&shard->lock);
    return block;
}

/* Another thread may have been half way through a change. At worst that leaves one inherited block wrong. */
void ipro_blocks_forked(void)
{
    bool starts_over = ipro_block_generation++ == LAST_GENERATION;
    if (starts_over)
        ipro_block_generation = 1;
    for (struct shard *shard = shards; shard < shards + (1 << SHARD_BITS); shard++) {
        struct table *table = shard->table;
        if (shard->lock)
            ipro_unlock(&shard->lock);
        for (size_t i = 0; starts_over && table && i < table->capacity; i++)
            table->slots[i].generation = 0;
    }
}

static void swap(struct ipro_block *left, struct ipro_block *right)
{
    struct ipro_block kept = *left;
    *left = *right;
    *right = kept;
}

/* libc's qsort allocates. It recurses into the smaller part only. */
static void sort(struct ipro_block *blocks, size_t count) // NOLINT(misc-no-recursion)
{
    while (count > FEW_TO_SORT) {
        swap(blocks, &blocks[(blocks[count / 2].address * odd >> 32) * count >> 32]);
        size_t below = 1;
        for (size_t i = 1; i < count; i++) {
            bool is_below = blocks[i].address < blocks->address;
            swap(&blocks[below], &blocks[i]);
            below += is_below;
        }
        swap(blocks, &blocks[below - 1]);
        bool left_is_smaller = below <= count / 2;
        sort(left_is_smaller ? blocks : blocks + below, left_is_smaller ? below - 1 : count - below);
        blocks += left_is_smaller ? below : 0;
        count = left_is_smaller ? count - below : below - 1;
    }
    for (size_t i = 1; i < count; i++)
        for (size_t j = i; j > 0 && blocks[j].address < blocks[j - 1].address; j--)
            swap(&blocks[j], &blocks[j - 1]);
}

/* Each table goes as soon as it is copied, so this takes no more memory than the run did. */
struct ipro_block *ipro_blocks_drain(size_t *count)
{
    size_t room = 1;
    for (size_t i = 0; i < 1 << SHARD_BITS; i++) {
        ipro_lock(&shards[i].lock); /* a thread that is ending, or one of glibc's own, cannot be stopped */
        room += shards[i].table ? shards[i].table->capacity : 0;
    }
    struct ipro_block *blocks = ipro_map_private(room * sizeof *blocks);
    *count = 0;
    for (size_t i = 0; blocks && i < 1 << SHARD_BITS; i++) {
        struct table *table = shards[i].table ? atomic_exchange(&shards[i].table, NULL) : NULL;
        for (size_t slot = 0; table && slot < table->capacity; slot++)
            if (table->slots[slot].address)
                blocks[(*count)++] = table->slots[slot];
        if (table)
            IPRO_KERNEL(SYS_munmap, table, bytes_of(table));
    }
    for (size_t i = 0; i < 1 << SHARD_BITS; i++)
        ipro_unlock(&shards[i].lock);
    sort(blocks, *count);
    return blocks;
}
