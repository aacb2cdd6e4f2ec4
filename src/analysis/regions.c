/* SPDX-License-Identifier: MIT */
/* The views `regions` and `runtime-report`. */
#include "analysis/region_tree.h"

#include "base/units.h"

#include <math.h>

static const struct ipro_column region_columns[] = {
    {"count", "Count", IPRO_COLUMN_COUNT},
    {"total", "Total", IPRO_COLUMN_SECONDS},
    {"self", "Self", IPRO_COLUMN_SECONDS},
    {"min", "Min", IPRO_COLUMN_SECONDS},
    {"mean", "Mean", IPRO_COLUMN_SECONDS},
    {"max", "Max", IPRO_COLUMN_SECONDS},
    {"stddev", "Std dev", IPRO_COLUMN_SECONDS},
    {"threads", "Threads", IPRO_COLUMN_COUNT},
    {"thread_min", "Thread min", IPRO_COLUMN_SECONDS},
    {"thread_mean", NULL, IPRO_COLUMN_SECONDS},
    {"thread_max", "Thread max", IPRO_COLUMN_SECONDS},
    {"processes", "Processes", IPRO_COLUMN_COUNT},
    {"process_min", "Process min", IPRO_COLUMN_SECONDS},
    {"process_mean", NULL, IPRO_COLUMN_SECONDS},
    {"process_max", "Process max", IPRO_COLUMN_SECONDS},
    {"iterations", NULL, IPRO_COLUMN_COUNT},
    {"iterations_per_s", "Iter/s", IPRO_COLUMN_AMOUNT},
    {"bytes", NULL, IPRO_COLUMN_BYTES},
    {"bytes_per_s", "Bytes/s", IPRO_COLUMN_BYTES},
    {"flops", NULL, IPRO_COLUMN_AMOUNT},
    {"flops_per_s", "FLOP/s", IPRO_COLUMN_AMOUNT},
    {"items", NULL, IPRO_COLUMN_AMOUNT},
    {"items_per_s", "Items/s", IPRO_COLUMN_AMOUNT},
    {"cpu_time", "CPU", IPRO_COLUMN_SECONDS},
    {"samples", NULL, IPRO_COLUMN_COUNT},
    {"path", "Region", IPRO_COLUMN_PATH},
    {"top_function", "Top function", IPRO_COLUMN_TEXT},
};

enum { MIN_COLUMN = 3, MEAN_COLUMN = 4, THREAD_COLUMNS = 7, PROCESS_COLUMNS = 11, RATE_COLUMNS = 15, CPU_COLUMN = 23 };

static struct ipro_cell *describe_spread(struct ipro_cell *cells, struct ipro_spread spread, double total)
{
    *cells++ = ipro_number(spread.count);
    *cells++ = ipro_number(spread.count > 0 ? spread.min : NAN);
    *cells++ = ipro_number(total / spread.count);
    *cells++ = ipro_number(spread.count > 0 ? spread.max : NAN);
    return cells;
}

static struct ipro_cell *describe_rate(struct ipro_cell *cells, double amount, double seconds)
{
    *cells++ = ipro_number(amount != 0 ? amount : NAN);
    *cells++ = ipro_number(amount != 0 ? amount / seconds : NAN);
    return cells;
}

static void describe_region(struct ipro_cell *cells, const struct ipro_region_row *row, const void *context)
{
    const struct ipro_selection *selection = context;
    const struct ipro_region_figures *figures = &row->figures;
    double visits = figures->visits > 0 ? figures->visits : NAN;
    double mean = fmin(fmax((figures->total - figures->continued) / visits, figures->min), figures->max);
    bool has_extremes = visits > 0 && (!selection->is_imported || figures->max > 0);
    *cells++ = ipro_number(selection->is_imported ? visits : figures->visits);
    *cells++ = ipro_number(figures->total);
    *cells++ = ipro_number(figures->self);
    *cells++ = ipro_number(has_extremes ? figures->min : NAN);
    *cells++ = ipro_number(has_extremes ? mean : figures->total / visits);
    *cells++ = ipro_number(has_extremes ? figures->max : NAN);
    *cells++ = ipro_number(visits > 1 && !selection->is_imported
                               ? sqrt(fmax(0, figures->squared - visits * mean * mean) / (visits - 1))
                               : NAN);
    cells = describe_spread(cells, row->threads, figures->total);
    cells = describe_spread(cells, row->processes, figures->total);
    cells = describe_rate(cells, figures->iterations, figures->total);
    for (size_t kind = 0; kind < IPRO_WORK_KINDS; kind++)
        cells = describe_rate(cells, row->work[kind], figures->total);
    bool is_sampled = selection->has_samples;
    *cells++ = is_sampled && row->sampled.samples > 0 ? ipro_number(row->sampled.value) : ipro_null(NULL);
    *cells++ = ipro_number_or(is_sampled ? row->sampled.samples : NAN, "only ipro run takes samples, and it took none");
    cells[1] = ipro_text(selection->profile->functions.items[row->top_function].name);
}

static void hide(struct ipro_column *columns, size_t first, size_t end)
{
    for (size_t column = first; column < end; column++)
        columns[column].title = NULL;
}

void ipro_view_regions(struct ipro_table *table, const struct ipro_selection *selection,
                       const struct ipro_view_options *options)
{
    struct ipro_region_row *rows = ipro_region_rows(selection);
    bool spans_threads = false, spans_processes = false;
    double count = 0, visits = 0;
    for (const struct ipro_region_row *row = rows + 1; row < rows + selection->profile->regions.count; row++) {
        spans_threads |= row->is_shown && row->threads.count > row->processes.count;
        spans_processes |= row->is_shown && row->processes.count > 1;
        count += row->is_shown;
        visits += row->is_shown ? row->figures.visits : 0;
    }
    struct ipro_column columns[IPRO_COUNT_OF(region_columns)];
    for (size_t column = 0; column < IPRO_COUNT_OF(columns); column++)
        columns[column] = region_columns[column];
    if (!spans_threads)
        hide(columns, THREAD_COLUMNS, PROCESS_COLUMNS);
    if (!spans_processes)
        hide(columns, PROCESS_COLUMNS, RATE_COLUMNS);
    if (options->brief) {
        hide(columns, MIN_COLUMN, MEAN_COLUMN);
        hide(columns, MEAN_COLUMN + 1, CPU_COLUMN + 1);
    }

    ipro_table_init(table, "regions", columns, IPRO_COUNT_OF(columns));
    table->indent = 2;
    ipro_table_add_meta(table, "regions", ipro_number(count));
    ipro_table_add_meta(table, "visits", ipro_number(visits > 0 || !selection->is_imported ? visits : NAN));
    ipro_add_run_meta(table, selection->profile);
    ipro_table_lead(table, "%s, %s; wall time%s", ipro_show_counted(count, "region", "regions").text,
                    visits > 0 || !selection->is_imported ? ipro_show_counted(visits, "visit", "visits").text
                                                          : "visits not counted",
                    spans_threads || spans_processes ? ", summed over threads" : "");
    ipro_add_region_rows(table, selection, options, rows, describe_region, selection);
    free(rows);
}

static void describe_for_caliper(struct ipro_cell *cells, const struct ipro_region_row *row, const void *context)
{
    double whole = *(const double *)context;
    cells[1] = ipro_number(row->figures.self);
    cells[2] = ipro_number(row->figures.total);
    cells[3] = ipro_number(100 * row->figures.self / whole);
    cells[4] = ipro_number(100 * row->figures.total / whole);
    double calls = row->figures.visits + row->figures.iterations; /* Caliper counts each iteration as a call */
    cells[5] = ipro_number(calls > 0 || row->figures.continued > 0 || row->figures.total == 0 ? calls : NAN);
}

void ipro_view_runtime_report(struct ipro_table *table, const struct ipro_selection *selection,
                              const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"path", "Path", IPRO_COLUMN_PATH},
        {"self", "Time (E)", IPRO_COLUMN_DECIMAL},
        {"total", "Time (I)", IPRO_COLUMN_DECIMAL},
        {"self_percent", "Time % (E)", IPRO_COLUMN_DECIMAL},
        {"total_percent", "Time % (I)", IPRO_COLUMN_DECIMAL},
        {"count", "Calls", IPRO_COLUMN_ID},
    };
    struct ipro_region_row *rows = ipro_region_rows(selection);
    double whole = 0;
    for (size_t region = 1; region < selection->profile->regions.count; region++)
        whole += rows[region].is_shown ? rows[region].figures.self : 0;
    ipro_table_init(table, "runtime-report", columns, IPRO_COUNT_OF(columns));
    table->indent = 2;
    ipro_add_region_rows(table, selection, options, rows, describe_for_caliper, &whole);
    free(rows);
}
