/* SPDX-License-Identifier: MIT */
/* The view `loops`: each loop's iterations a second, in intervals over the run, summed over threads. */
#include "analysis/cost_table.h"
#include "analysis/region_tree.h"
#include "base/units.h"

#include <math.h>

enum { USUAL_INTERVALS = 20, MOST_INTERVALS = 1000, USUAL_LOOPS = 5, BAR_WIDTH = 16 };

/* Iterations that one thread made between two of its points, taken as evenly spread. */
struct stretch {
    ipro_id region;
    double start;
    double end;
    double iterations;
    double seconds; /* of that, inside the loop and not paused */
};

typedef IPRO_VECTOR(struct stretch) stretch_list;

static int by_loop_and_end(const void *left_item, const void *right_item, void *context)
{
    const struct stretch *left = left_item, *right = right_item;
    const struct ipro_region_row *rows = context;
    if (left->region == right->region)
        return IPRO_COMPARE(left->end, right->end);
    int order = IPRO_COMPARE(rows[right->region].figures.total, rows[left->region].figures.total);
    return order ? order : IPRO_COMPARE(left->region, right->region);
}

static stretch_list list_stretches(const struct ipro_selection *selection, struct ipro_region_row *rows)
{
    const struct ipro_profile *profile = selection->profile;
    ipro_id metric = ipro_profile_find_metric(profile, IPRO_METRIC_ITERATIONS);
    stretch_list stretches = {0};
    for (size_t id = 3; id < profile->series.count; id++) {
        const struct ipro_point *point = &profile->series.items[id], *inside = point - 1, *before = point - 2;
        ipro_id region = profile->contexts.items[point->context].region;
        if (point->metric == metric && point->value > 0 && before->context == point->context &&
            before->location == point->location && before->time <= point->time && rows[region].is_shown)
            IPRO_PUSH(stretches, {region, before->time, point->time, point->value, inside->value});
    }
    ipro_sort(stretches.items, stretches.count, sizeof *stretches.items, by_loop_and_end, rows);
    return stretches;
}

/* Borders fall on points, so that one thread's counts are exact. Each interval takes at least its even share of time.
 */
static stretch_list divide(const struct stretch *stretches, size_t count, size_t most_intervals)
{
    double first = INFINITY, last = stretches[count - 1].end;
    for (size_t i = 0; i < count; i++)
        first = fmin(first, stretches[i].start);
    stretch_list intervals = {0};
    double start = first, share = (last - first) / (double)most_intervals, due = first + share;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i == count - 1, has_room = intervals.count + 1 < most_intervals && stretches[i].end < last;
        if (!is_last && !(has_room && stretches[i].end > start && stretches[i].end >= due - share / 8))
            continue;
        IPRO_PUSH(intervals, {stretches->region, start, stretches[i].end, 0, 0});
        start = stretches[i].end;
        due = start + (last - start) / (double)(most_intervals - intervals.count + is_last);
    }
    for (const struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        for (struct stretch *interval = intervals.items; interval < intervals.items + intervals.count; interval++) {
            double overlap = fmin(stretch->end, interval->end) - fmax(stretch->start, interval->start);
            if (overlap > 0) {
                interval->iterations += stretch->iterations * (overlap / (stretch->end - stretch->start));
                interval->seconds += stretch->seconds * (overlap / (stretch->end - stretch->start));
            }
            if (stretch->end <= interval->end) {
                interval->iterations += stretch->end == stretch->start ? stretch->iterations : 0;
                break;
            }
        }
    }
    return intervals;
}

/* Time outside the loop does not slow it down, and threads that run it at once add up. */
static double rate_of(const struct stretch *interval)
{
    return interval->iterations / fmin(interval->seconds, interval->end - interval->start);
}

static void add_intervals(struct ipro_table *table, const stretch_list *intervals, ipro_id path, const char *label)
{
    double fastest = 0;
    for (size_t i = 0; i < intervals->count; i++)
        fastest = fmax(fastest, rate_of(&intervals->items[i]));
    for (const struct stretch *interval = intervals->items; interval < intervals->items + intervals->count;
         interval++) {
        int width = (int)fmin(fmax(round(BAR_WIDTH * rate_of(interval) / fastest), 0), BAR_WIDTH);
        ipro_table_add_row(table,
                           (struct ipro_cell[]){ipro_number(interval->start), ipro_number(interval->end),
                                                ipro_number(interval->iterations), ipro_number(rate_of(interval)),
                                                ipro_path(path), ipro_text(interval == intervals->items ? label : NULL),
                                                ipro_text(&"################"[BAR_WIDTH - width])});
    }
}

void ipro_view_loops(struct ipro_table *table, const struct ipro_selection *selection,
                     const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"start", "From", IPRO_COLUMN_SECONDS},
        {"end", "To", IPRO_COLUMN_SECONDS},
        {"iterations", "Iterations", IPRO_COLUMN_COUNT},
        {"iterations_per_s", "Iter/s", IPRO_COLUMN_AMOUNT},
        {"path", NULL, IPRO_COLUMN_PATH},
        {NULL, "Loop", IPRO_COLUMN_FUNCTION},
        {NULL, "Rate", IPRO_COLUMN_TEXT},
    };
    const struct ipro_profile *profile = selection->profile;
    ipro_table_init(table, "loops", columns, IPRO_COUNT_OF(columns));
    struct ipro_region_row *rows = ipro_region_rows(selection);
    ipro_id *paths = ipro_region_paths(table, profile);
    stretch_list stretches = list_stretches(selection, rows);
    size_t loops = 0, most_intervals = options->limit ? options->limit : USUAL_INTERVALS;
    for (size_t first = 0, end = 0; first < stretches.count; first = end) {
        ipro_id region = stretches.items[first].region;
        while (end < stretches.count && stretches.items[end].region == region)
            end++;
        if (++loops > USUAL_LOOPS && options->abridged)
            continue;
        const struct ipro_region_figures *figures = &rows[region].figures;
        const char *label = ipro_region_label(table, profile, region);
        ipro_table_lead(table, "%s: %s in %s, %s a second", label,
                        ipro_show_counted(figures->iterations, "iteration", "iterations").text,
                        ipro_show_seconds(figures->total).text,
                        ipro_show_amount(figures->iterations / figures->total).text);
        stretch_list intervals = divide(stretches.items + first, end - first,
                                        most_intervals < MOST_INTERVALS ? most_intervals : MOST_INTERVALS);
        add_intervals(table, &intervals, paths[region], label);
        free(intervals.items);
    }
    ipro_table_add_meta(table, "loops", ipro_number(loops));
    if (loops > USUAL_LOOPS && options->abridged)
        ipro_table_note(table, "%zu shorter loops left out; ipro report --all shows every one.", loops - USUAL_LOOPS);
    if (loops == 0)
        ipro_table_note(table, "No loop was marked with IPRO_LOOP_BEGIN and IPRO_ITERATION, or with Caliper's macros.");
    ipro_add_closing_notes(table, selection, 0, 0);
    free(stretches.items);
    free(paths);
    free(rows);
}
