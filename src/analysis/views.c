/* SPDX-License-Identifier: MIT */
#include "analysis/views.h"

const struct ipro_view ipro_views[] = {
    {"summary", "the run and its hottest functions", ipro_view_summary},
    {"flat", "each function: its own cost, and with what it calls", ipro_view_flat},
    {"tree", "call paths from the root down", ipro_view_tree},
    {"callers", "each function's cost, split by who called it", ipro_view_callers},
    {"lines", "each source line", ipro_view_lines},
    {"modules", "the program and each library", ipro_view_modules},
    {"threads", "each thread", ipro_view_threads},
    {"processes", "each process", ipro_view_processes},
    {"metadata", "all that was recorded about the run", ipro_view_metadata},
    {"regions", "the parts that the program marked", ipro_view_regions},
    {"runtime-report", "the same, in Caliper's columns", ipro_view_runtime_report},
    {"loops", "iterations a second, over time", ipro_view_loops},
    {"counters", "what the program counted, and its work, as rates", ipro_view_counters},
    {"calls", "each function's exact calls, from --calls", ipro_view_calls},
    {"arcs", "the calls from each function to each other", ipro_view_arcs},
    {"score", "what counting the calls cost, and what to leave out", ipro_view_score},
    {0},
};
