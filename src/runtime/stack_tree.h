/* SPDX-License-Identifier: MIT */
/* The process's tree of distinct stacks, kept in the spool. Async-signal-safe and lock-free. */
#ifndef IPRO_RUNTIME_STACK_TREE_H
#define IPRO_RUNTIME_STACK_TREE_H

#include "spool/spool.h"

#include <stdbool.h>
#include <stddef.h>

/* The cell of the stack's leaf; `frames` starts at the leaf. 0 if it is absent and may not or cannot be added. */
uint32_t ipro_tree_stack(const uint64_t *frames, size_t depth, bool may_add);

/* The counters for a stack and an ipro_samples_key, or NULL when the spool is full. */
struct ipro_samples_record *ipro_tree_samples(uint32_t stack, uint64_t key);

/* One step, by a frame or a key. */
uint32_t ipro_tree_child(uint32_t parent, uint64_t key, bool may_add);

/* What the frames that ipro_tree_stack added take up. */
uint64_t ipro_tree_bytes(void);
void ipro_tree_forget(void);

#endif
