/* SPDX-License-Identifier: MIT */
/* Massif's file, for ms_print and massif-visualizer: the heap over time, and a tree of callers at the peak. */
#include "formats/formats.h"

#include "base/forest.h"
#include "base/text.h"
#include "profile/call_tree.h"
#include "profile/heap.h"

#include <math.h>
#include <string.h>

enum { SNAPSHOTS = 100, MOST_DEPTH = 200 /* Massif's own limit */ };

struct caller {
    ipro_id parent; /* the function that it called */
    ipro_id frame;  /* key */
    int depth;
    size_t children;
    double bytes;
};

/* ms_print cuts a line at a hash sign. */
static void write_text(FILE *stream, const char *text)
{
    char *printable = ipro_text_printable(text ? text : "???");
    for (char *hash = printable; (hash = strchr(hash, '#'));)
        *hash = '_';
    fputs(printable, stream);
    free(printable);
}

static void write_frame(FILE *stream, const struct ipro_profile *profile, const struct ipro_frame *frame)
{
    const struct ipro_function *function = &profile->functions.items[frame->function];
    fprintf(stream, "0x%jX: ", frame->address == IPRO_UNKNOWN ? 0 : (uintmax_t)frame->address);
    write_text(stream, function->name);
    bool has_line = frame->file && frame->line != IPRO_UNKNOWN;
    fputs(has_line ? " (" : " (in ", stream);
    write_text(stream, has_line ? ipro_base_name(profile->files.items[frame->file].name)
                                : profile->modules.items[function->module].name);
    if (has_line)
        fprintf(stream, ":%jd", (intmax_t)frame->line);
    fputs(")\n", stream);
}

static int largest_first(const void *left, const void *right, void *context)
{
    const struct caller *callers = context;
    return IPRO_COMPARE(callers[*(const ipro_id *)right].bytes, callers[*(const ipro_id *)left].bytes);
}

static void write_tree(FILE *stream, const struct ipro_profile *profile, const struct ipro_costs *costs)
{
    IPRO_SET(struct caller) callers;
    IPRO_SET_INIT(callers, frame);
    for (ipro_id leaf = 1; leaf < profile->stacks.count; leaf++) {
        ipro_id id = 0, stack = costs[leaf].self.value > 0 ? leaf : 0;
        for (int depth = 1; stack && depth <= MOST_DEPTH; depth++, stack = profile->stacks.items[stack].parent) {
            ipro_id callee = id;
            id = IPRO_SET_ADD(callers, .parent = callee, .frame = profile->stacks.items[stack].frame, .depth = depth);
            callers.items[callee].children += callers.items[id].bytes == 0;
            callers.items[id].bytes += costs[leaf].self.value;
            if (ipro_function_is_mark(profile, ipro_stack_function(profile, stack), "main"))
                break;
        }
    }
    struct ipro_forest forest = ipro_forest_arrange(&callers.set, largest_first, callers.items);
    fprintf(stream, "n%zu: %.0f (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n",
            callers.items->children, costs->total.value);
    for (size_t i = 1; i < callers.count; i++) {
        const struct caller *caller = &callers.items[forest.order[i]];
        fprintf(stream, "%*sn%zu: %.0f ", caller->depth, "", caller->children, caller->bytes);
        write_frame(stream, profile, &profile->frames.items[caller->frame]);
    }
    ipro_forest_free(&forest);
    ipro_set_free(&callers.set);
}

static void write_snapshot(FILE *stream, size_t number, double seconds, double bytes, const char *tree)
{
    fprintf(stream,
            "#-----------\nsnapshot=%zu\n#-----------\ntime=%.0f\nmem_heap_B=%.0f\nmem_heap_extra_B=0\nmem_stacks_B="
            "0\nheap_tree=%s\n",
            number, ceil(seconds * 1000), bytes, tree);
}

static void write_detailed(FILE *stream, const struct ipro_profile *profile, size_t number, double seconds,
                           enum ipro_heap_figure figure)
{
    struct ipro_costs *costs =
        ipro_stack_costs(profile, ipro_profile_find_metric(profile, ipro_heap_metrics[figure].name));
    write_snapshot(stream, number, seconds, costs->total.value, figure == IPRO_PEAK_BYTES ? "peak" : "detailed");
    write_tree(stream, profile, costs);
    free(costs);
}

int ipro_massif_write(const struct ipro_profile *profile, ipro_id metric, FILE *stream, struct ipro_error *error)
{
    (void)metric;
    if (!ipro_profile_find_metric(profile, ipro_heap_metrics[IPRO_PEAK_BYTES].name))
        return ipro_refuse(error, "record them with ipro run --heap", "the profile has no allocations");
    double seconds = ipro_usage_seconds(profile), peak_bytes = ipro_heap_totals(profile).of[IPRO_PEAK_BYTES];
    double *bytes = ipro_usage_over_time(profile, IPRO_SERIES_HEAP, seconds, SNAPSHOTS);
    size_t count = bytes ? SNAPSHOTS : 1, peak = 0;
    for (size_t i = 1; i < count; i++)
        peak = bytes[i] > bytes[peak] ? i : peak;
    fputs("desc: written by ipro\ncmd: ", stream);
    write_text(stream, ipro_profile_text(profile, "command"));
    fputs("\ntime_unit: ms\n", stream);
    write_snapshot(stream, 0, 0, 0, "empty");
    for (size_t i = 0; i < count; i++) {
        double time = seconds * (double)(i + 1) / (double)count;
        if (i == peak)
            write_detailed(stream, profile, i + 1, time, IPRO_PEAK_BYTES);
        else
            write_snapshot(stream, i + 1, time, fmin(bytes[i], peak_bytes), "empty");
    }
    write_detailed(stream, profile, count + 1, seconds, IPRO_FINAL_BYTES);
    free(bytes);
    return 0;
}
