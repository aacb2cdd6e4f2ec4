/* SPDX-License-Identifier: MIT */
#include "runtime/regions/recorder.h"

#include "runtime/parallel/process.h"

const struct ipro_recorder ipro_own_recorder = {
    .size = sizeof(struct ipro_recorder),
    .begin = ipro_regions_begin,
    .end = ipro_regions_end,
    .end_visit = ipro_regions_end_visit,
    .end_of_source = ipro_regions_end_of_source,
    .iteration = ipro_regions_iteration,
    .count = ipro_regions_count,
    .work = ipro_regions_work,
    .describe = ipro_regions_describe,
    .pause = ipro_tracks_pause,
    .read = ipro_regions_read,
    .start_range = ipro_regions_start_range,
    .end_range = ipro_regions_end_range,
    .innermost = ipro_regions_innermost,
    .trace = ipro_tracks_trace,
    .spool_folder = ipro_host_spool_folder,
    .discount = ipro_regions_discount,
    .span = ipro_parallel_span,
    .read_pop = ipro_parallel_read,
};
