/* SPDX-License-Identifier: MIT */
/* What records regions, as libipro calls it. The runtime and libipro each hold a recorder, and libipro uses the
 * runtime's when that is loaded. A program may carry a static libipro of an earlier release, so members are only ever
 * appended. A name is `bytes` long and need not end in NUL. */
#ifndef IPRO_RUNTIME_REGIONS_RECORDER_H
#define IPRO_RUNTIME_REGIONS_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Who opened a region, for interfaces whose ends give no name. Any even address serves too; odd means a loop. */
enum {
    IPRO_SOURCE_OWN = 0,
    IPRO_SOURCE_LOOP = 1,
    IPRO_SOURCE_CALIPER = 2,
    IPRO_SOURCE_KOKKOS = 4,
};

/* Added to a source whose regions need to nest only among themselves, as those of an NVTX domain do. */
#define IPRO_SOURCE_UNALIGNED (UINT64_C(1) << 63)

enum ipro_span_step { IPRO_SPAN_START, IPRO_SPAN_STOP, IPRO_SPAN_RESET };

struct ipro_figures;
struct ipro_pop;

struct ipro_recorder {
    size_t size;
    /* Gives a token for this visit, or 0 if nothing is recorded. */
    unsigned (*begin)(const char *name, size_t bytes, uint64_t source);
    void (*end)(const char *name, size_t bytes);
    /* Does nothing if that region has ended already. */
    void (*end_visit)(unsigned depth);
    /* Ends the innermost region of that source. If there is none, reports `caller` as a mistake, unless it is NULL. */
    bool (*end_of_source)(uint64_t source, const char *caller);
    void (*iteration)(void);
    void (*count)(const char *name, size_t bytes, double amount);
    void (*work)(double bytes, double flops, double items);
    /* `text` is NULL for a number. */
    void (*describe)(const char *key, size_t key_bytes, const char *text, size_t text_bytes, double number);
    void (*pause)(bool is_paused);
    bool (*read)(const char *name, size_t bytes, struct ipro_figures *figures);
    /* A region that may overlap others and end on another thread. 0 is no range. */
    uint64_t (*start_range)(const char *name, size_t bytes);
    void (*end_range)(uint64_t range);
    /* The innermost region's name, good until the process ends, or NULL. */
    const char *(*innermost)(void);
    void (*trace)(uint64_t most_visits);
    const char *(*spool_folder)(void);
    /* Takes time that ipro itself has just used out of the calling thread's open regions. */
    void (*discount)(uint64_t ns);
    /* For a part of the run that may overlap others. 1 if done, 0 if it was in that state already, -1 if not measured.
     */
    int (*span)(const char *name, enum ipro_span_step step);
    /* Of the span of that name, or else the regions. `scope` is an ipro_pop_scope. */
    bool (*read_pop)(const char *name, int scope, struct ipro_pop *pop);
};

extern const struct ipro_recorder ipro_own_recorder;

/* The runtime exports a function of this name, which gives its recorder, or NULL if it records nothing. */
#define IPRO_RUNTIME_RECORDER "ipro_runtime_recorder"

/* The runtime and libipro each define these two for their recorder. */
const char *ipro_host_spool_folder(void);
/* In a child that was forked behind the host's back. */
void ipro_host_open_child_spool(void);

#endif
