/* SPDX-License-Identifier: MIT */
/* The functions behind recorder.h, which describes them, and those that its files share. */
#ifndef IPRO_RUNTIME_REGIONS_REGIONS_H
#define IPRO_RUNTIME_REGIONS_REGIONS_H

#include "runtime/regions/marks.h"
#include "runtime/regions/recorder.h"

/* An unaligned source that is the same for equal names. */
static inline uint64_t ipro_source_named(const char *name, size_t bytes)
{
    return (ipro_mark_key(NULL, name, bytes) | IPRO_SOURCE_UNALIGNED) & ~(uint64_t)IPRO_SOURCE_LOOP;
}

unsigned ipro_regions_begin(const char *name, size_t bytes, uint64_t source);
void ipro_regions_end(const char *name, size_t bytes);
void ipro_regions_end_visit(unsigned visit);
bool ipro_regions_end_of_source(uint64_t source, const char *caller);
const char *ipro_regions_innermost(void);
void ipro_regions_discount(uint64_t ns);
void ipro_regions_end_thread(struct ipro_track *track);
/* In a forked child: opens the regions that were open in the parent. */
void ipro_regions_inherit(struct ipro_track *track, const struct ipro_mark_record *floor,
                          const struct ipro_mark_record *innermost);

void ipro_regions_iteration(void);
void ipro_loop_note_time(struct ipro_mark_record *region, uint64_t raw);
void ipro_regions_count(const char *name, size_t bytes, double amount);
void ipro_regions_work(double bytes, double flops, double items);
void ipro_regions_describe(const char *key, size_t key_bytes, const char *text, size_t text_bytes, double number);
bool ipro_regions_read(const char *name, size_t bytes, struct ipro_figures *figures);

uint64_t ipro_regions_start_range(const char *name, size_t bytes);
void ipro_regions_end_range(uint64_t range);

/* A worker then nests its regions under that one, where its team was started, until it joins another. */
void ipro_regions_borrow(const struct ipro_mark_record *lender);

/* NULL when there is no trace, or no room in it. */
struct ipro_trace_visit *ipro_trace_begin(struct ipro_track *track, const struct ipro_mark_record *region,
                                          uint64_t raw);
void ipro_trace_reset(void);

#endif
