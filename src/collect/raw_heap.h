/* SPDX-License-Identifier: MIT */
/* The part of a recording that comes from spool/heap.h, and from watching the processes. */
#ifndef IPRO_COLLECT_RAW_HEAP_H
#define IPRO_COLLECT_RAW_HEAP_H

#include "base/set.h"
#include "spool/heap.h"

struct ipro_raw_heap {
    size_t image;
    struct ipro_heap_record record;
    double sizes[IPRO_SIZE_CLASSES];
};

struct ipro_raw_site {
    size_t heap;
    size_t thread; /* plus 1 */
    ipro_id node;
    ipro_id mark;
    ipro_id stack; /* given later */
    enum ipro_site_kind kind;
    struct ipro_site_record record;
};

#define IPRO_SPOOL_USAGE "usage" /* a file of these */

struct ipro_raw_usage {
    uint64_t image_start_ns;
    uint64_t time_ns;
    uint64_t cpu_ns;
    int32_t pid;
    ipro_id location; /* given later */
    double resident;
    double resident_files;
    double resident_peak;
};

#endif
