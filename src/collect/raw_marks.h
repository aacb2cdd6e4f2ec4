/* SPDX-License-Identifier: MIT */
/* The part of a recording that comes from spool/marks.h and spool/parallel.h, still in ticks. */
#ifndef IPRO_COLLECT_RAW_MARKS_H
#define IPRO_COLLECT_RAW_MARKS_H

#include "base/set.h"
#include "spool/marks.h"

struct ipro_raw_timing {
    double seconds_per_tick; /* 0 in an image without marks */
    bool uses_counter;
    uint64_t origin_raw;
    uint64_t origin_ns;
    uint64_t paused_ticks;
    uint64_t paused_since_raw;
    uint64_t trace_limit;
    uint64_t untraced_visits;
    double timed_call_ticks;
    double counted_call_ticks;
};

struct ipro_raw_mark {
    ipro_id parent;
    enum ipro_mark_kind kind;
    enum ipro_continuation continuation;
    size_t thread;
    const char *name;
    uint64_t opened_at;
    struct ipro_visit_sums visits;
    uint64_t inner_ticks;
    uint64_t continued_ticks;
    double number;
    uint64_t set_at_raw;
    const char *text;
    uint64_t iterations;
    size_t first_point; /* the last of them is the loop's end */
    size_t point_count;
    bool is_in_team;
    bool is_range;
    uint64_t waiting_since;
    union {
        struct ipro_visit_sums waits; /* in an MPI call, or in barriers */
        struct ipro_parallel_sums teams;
        struct ipro_traffic traffic;
    };
    ipro_id region; /* given later */
};

struct ipro_raw_visit {
    uint64_t begin_raw;
    uint64_t end_raw;
    ipro_id mark;
    bool overlaps;
};

/* A traced MPI call, or a detail of its mark's latest one. */
struct ipro_raw_mpi_event {
    struct ipro_trace_visit traced;
    ipro_id mark;
};

struct ipro_raw_code {
    uint64_t address;
    ipro_id module;
    ipro_id function; /* these two are given later */
    ipro_id frame;    /* the innermost, where code was inlined */
};

struct ipro_raw_parallel {
    bool is_present;
    enum ipro_mpi_state mpi_state;
    int rank;
    int size;
    int main_tid;
    double threads;
    bool is_in_team;
    uint64_t teams_settled_at;
    uint64_t init_ticks;
    uint64_t finalize_ticks;
    uint64_t serial_mpi_since;
    struct ipro_parallel_sums sums;
    const char *library;
};

struct ipro_raw_span {
    size_t image;
    const char *name;
    bool cuts_a_team;
    uint64_t opened_at;
    uint64_t visits;
    uint64_t ticks;
    struct ipro_parallel_sums sums;
    struct ipro_parallel_sums at_opening;
};

struct ipro_raw_mpi {
    ipro_id mark;
    const char *name;
    enum ipro_mpi_caller caller;
    bool has_bytes;
    struct ipro_raw_code site;
    uint64_t bytes;
    uint64_t sizes[IPRO_SIZE_CLASSES];
};

struct ipro_raw_arc {
    size_t thread;
    struct ipro_raw_code caller; /* all 0 for none */
    struct ipro_raw_code callee;
    bool reports_returns;
    uint64_t count;
    uint64_t timed_count;
    uint64_t self_ticks;
    uint64_t total_ticks;
    uint64_t running_since;
    uint64_t open_since;
};

static inline bool ipro_kind_is_region(enum ipro_mark_kind kind)
{
    return kind == IPRO_KIND_REGION || kind == IPRO_KIND_FOLDED;
}

#endif
