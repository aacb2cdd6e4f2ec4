/* SPDX-License-Identifier: MIT */
#include "runtime/stack_tree.h"

#include "runtime/spool_writer.h"

static _Atomic uint64_t frame_count;

static struct ipro_node_record *new_node(uint32_t parent, uint64_t key, uint32_t *cell)
{
    bool holds_samples = key >> (2 * IPRO_CELL_BITS + 1) == IPRO_SAMPLES_KEY_PREFIX;
    struct ipro_node_record *node =
        ipro_spool_reserve(holds_samples ? sizeof(struct ipro_samples_record) : sizeof *node, cell);
    if (!node)
        return NULL;
    node->parent = parent;
    node->key = key;
    ipro_spool_publish(&node->record, holds_samples ? IPRO_RECORD_SAMPLES : IPRO_RECORD_FRAME);
    atomic_fetch_add_explicit(&frame_count, !holds_samples, memory_order_relaxed);
    return node;
}

/* A node made by the loser of a race stays unlinked, and no sample ever refers to it. */
static uint32_t child_of(uint32_t parent, uint64_t key, bool may_add)
{
    _Atomic uint32_t *link =
        parent ? &((struct ipro_node_record *)ipro_spool_at(parent))->children : &ipro_spool->roots;
    uint32_t added = 0;
    for (uint64_t turns = key * UINT64_C(0x9e3779b97f4a7c15);; turns <<= 1) {
        uint32_t cell = atomic_load_explicit(link, memory_order_acquire);
        if (cell == 0) {
            if (!added && !(may_add && new_node(parent, key, &added)))
                return 0;
            if (atomic_compare_exchange_strong(link, &cell, added))
                return added;
        }
        struct ipro_node_record *node = ipro_spool_at(cell);
        if (node->key == key)
            return cell;
        link = &node->siblings[turns >> 63];
    }
}

uint32_t ipro_tree_stack(const uint64_t *frames, size_t depth, bool may_add)
{
    uint32_t cell = 0;
    while (depth > 0 && (cell = child_of(cell, frames[--depth], may_add)) != 0)
        ;
    return cell;
}

struct ipro_samples_record *ipro_tree_samples(uint32_t stack, uint64_t key)
{
    uint32_t cell = child_of(stack, key, true);
    return cell ? ipro_spool_at(cell) : NULL;
}

uint64_t ipro_tree_bytes(void)
{
    return atomic_load_explicit(&frame_count, memory_order_relaxed) * sizeof(struct ipro_node_record);
}

void ipro_tree_forget(void)
{
    frame_count = 0;
}
