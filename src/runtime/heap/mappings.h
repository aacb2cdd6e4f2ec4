/* SPDX-License-Identifier: MIT */
/* The anonymous memory that the program maps for itself, past its allocator. */
#ifndef IPRO_RUNTIME_HEAP_MAPPINGS_H
#define IPRO_RUNTIME_HEAP_MAPPINGS_H

#include "runtime/heap/ranges.h"

/* Tagged with the cell of its site, or with 0 if it is only a root: the loader's, inherited, or a mere reservation. */
extern struct ipro_ranges ipro_mappings __attribute__((visibility("hidden")));

/* Before the runtime maps anything. */
void ipro_mappings_start(void);
void ipro_mappings_forked(void);
bool ipro_mappings_are_whole(void);

#endif
