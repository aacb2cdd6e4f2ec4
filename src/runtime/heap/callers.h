/* SPDX-License-Identifier: MIT */
/* Finding the stack of an allocation in the spool's tree, for a few nanoseconds a frame.
 * One allocation's stack mostly ends as that of the one before. So a walk goes only as far as a frame of the last
 * stack, and for the rest compares the words that the last walk had read, which the processor can do all at once. */
#ifndef IPRO_RUNTIME_HEAP_CALLERS_H
#define IPRO_RUNTIME_HEAP_CALLERS_H

#include "runtime/openmp/teams.h"
#include "runtime/walker.h"

enum { IPRO_QUICK_FRAMES = 2048, IPRO_QUICK_RULE_BITS = 11, IPRO_QUICK_CHILD_BITS = 11, IPRO_QUICK_PAGES = 64 };

/* A function that waits for a call to return. */
struct ipro_caller {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
};

#define IPRO_CALLER \
    ((struct ipro_caller){(uint64_t)__builtin_return_address(0), (uint64_t)__builtin_dwarf_cfa(), \
                          *(uint64_t *)__builtin_frame_address(0)})

struct ipro_known_frame {
    struct ipro_caller at;
    uint32_t cell;
    uint16_t check_count; /* these prove that the frames from here to the root are still there */
    bool needs_fp;
    bool is_replaced; /* by the stack that started the team */
    uint32_t module;
};

struct ipro_fresh_frame {
    struct ipro_caller at;
    union ipro_short_rule rule;
    uint64_t frame;
};

/* One thread's. It starts zeroed. */
struct ipro_callers {
    unsigned generation; /* of the spool and of the modules */
    size_t known_count;
    uint32_t team_cell;
    struct ipro_membership team;
    uint64_t readable_pages[IPRO_QUICK_PAGES];
    struct ipro_known_frame known[IPRO_QUICK_FRAMES]; /* from the root */
    struct ipro_check {
        const uint64_t *at;
        uint64_t value;
    } checks[2 * IPRO_QUICK_FRAMES];
    struct ipro_fresh_frame fresh[IPRO_QUICK_FRAMES]; /* from the leaf */
    struct ipro_quick_rule {
        uint64_t pc;
        uint64_t generation;
        union ipro_short_rule rule;
        uint64_t frame;
    } rules[1 << IPRO_QUICK_RULE_BITS];
    struct ipro_recent_child {
        uint64_t key;
        uint32_t parent;
        uint32_t cell;
    } children[1 << IPRO_QUICK_CHILD_BITS];
    struct ipro_walker walker; /* not the sampler's, which may interrupt */
};

/* The cell of the site with that key under the caller's stack; 0 when the spool is full. */
uint32_t ipro_callers_find_site(struct ipro_callers *callers, const struct ipro_caller *caller, uint64_t key);

#endif
