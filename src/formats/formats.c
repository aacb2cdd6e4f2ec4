/* SPDX-License-Identifier: MIT */
#include "formats/formats.h"

const struct ipro_format ipro_formats[] = {
    {.name = "folded", .description = "a line for each stack, as flame graph tools read", .write = ipro_folded_write},
    {.name = "svg", .description = "a flame graph", .write = ipro_svg_write},
    {.name = "dot", .description = "a call graph, for Graphviz", .write = ipro_dot_write},
    {.name = "trace", .description = "Chrome trace JSON for Perfetto, from --trace", .write = ipro_trace_write},
    {.name = "talp", .description = "TALP's JSON of parallel efficiencies, for TALP-Pages", .write = ipro_talp_write},
    {.name = "massif", .description = "Massif's file, for ms_print, from --heap", .write = ipro_massif_write},
    {.name = "filter", .description = "GCC's flags to leave out what --view score names", .write = ipro_filter_write},
    {0},
};
