/* SPDX-License-Identifier: MIT */
/* Bandwidth and latency by the size of the data, and by the node that holds it. */
#include "kernels/stream.h"

#include "base/plot.h"
#include "kernels/latency.h"
#include "profile/roofs.h"

#include <math.h>

enum { LEAST_BYTES = 4096, TRIES = 4 };

/* The innermost that holds so many bytes for these processors. */
static struct ipro_cell level_cell(const struct ipro_rig *rig, size_t threads, double bytes)
{
    if (rig->topology.last_cache_bytes == 0)
        return ipro_null("the size of the caches is not known");
    size_t level = 0;
    while (level < rig->topology.cache_levels && bytes > ipro_cache_bytes_of(rig->cpus, threads, level))
        level++;
    return ipro_text(ipro_level_names[level < rig->topology.cache_levels ? level : IPRO_MEMORY_LEVEL]);
}

static void mark_caches(struct ipro_table *table, struct ipro_plot *plot, const struct ipro_rig *rig, size_t threads)
{
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < plot->points.count; i++) {
        low = fmin(low, plot->points.items[i].y);
        high = fmax(high, plot->points.items[i].y);
    }
    char *sizes = NULL;
    for (size_t level = 0; level < rig->topology.cache_levels; level++) {
        double bytes = ipro_cache_bytes_of(rig->cpus, threads, level);
        if (bytes == 0)
            continue;
        ipro_append(&sizes, ", ", "%s %s", ipro_level_names[level], ipro_show_bytes(bytes).text);
        struct ipro_curve_point end = {.style = IPRO_CURVE_GUIDE, .x = bytes, .y = low};
        end.curve = ipro_intern_format(&table->strings, "%s ends", ipro_level_names[level]);
        ipro_plot_add_point(table, plot, end);
        end.y = high;
        end.label = ipro_level_names[level];
        ipro_plot_add_point(table, plot, end);
    }
    if (sizes)
        ipro_table_lead(table, "Caches of %s: %s", threads > 1 ? "these threads together" : "this thread", sizes);
    free(sizes);
}

static struct ipro_plot *add_size_plot(struct ipro_table *table, const char *title, enum ipro_column_type type)
{
    return ipro_table_add_plot(table, (struct ipro_plot){IPRO_PLOT_CURVES, title, .x_title = "working set",
                                                         .x_type = IPRO_COLUMN_BYTES, .y_type = type});
}

static double triad_at_one_size(struct ipro_arrays *arrays, enum ipro_stream_variant variant, double *error)
{
    const struct ipro_loops *loops = arrays->rig->loops;
    double best = 0;
    *error = 0;
    for (size_t i = 0; i < (variant == IPRO_TUNED ? IPRO_TUNINGS : 1); i++) {
        const struct ipro_stream_loops *tuning = variant == IPRO_TUNED ? &loops->tuned[i] : loops->plain;
        ipro_arrays_fill(arrays, (double[]){1, 2, 4});
        best = fmax(best, ipro_arrays_best_bytes_per_s(arrays, tuning->kernels[IPRO_TRIAD], IPRO_TRIAD, TRIES));
        *error = fmax(*error, ipro_arrays_error(arrays, (double[]){2 + IPRO_STREAM_FACTOR * 4, 2, 4}));
    }
    return best;
}

/* Each doubles the one before, and the last is the largest. 0 after that. */
static size_t next_size(size_t size, size_t largest)
{
    return size >= largest ? 0 : 3 * size > largest ? largest : 2 * size;
}

int ipro_stream_by_size(struct ipro_table *table, const struct ipro_rig *rig, const struct ipro_stream_options *options,
                        struct ipro_error *error)
{
    static const struct ipro_column columns[] = {{"kernel", NULL, IPRO_COLUMN_TEXT},
                                                 {"variant", "Variant", IPRO_COLUMN_TEXT},
                                                 {"bytes", "Working set", IPRO_COLUMN_BYTES},
                                                 {"mb_per_s", "Best MB/s", IPRO_COLUMN_COUNT},
                                                 {"level", "Fits in", IPRO_COLUMN_TEXT}};
    ipro_table_init(table, "stream-size", columns, IPRO_COUNT_OF(columns));
    ipro_describe_stream_setting(table, rig, options);
    ipro_table_lead(table, "Triad on %s, with %s", ipro_rig_workers(rig, &table->strings), rig->loops->instructions);
    struct ipro_plot *plot = add_size_plot(table, "Triad, in bytes a second", IPRO_COLUMN_BYTES);
    size_t least = (size_t)fmin((double)(rig->threads * LEAST_BYTES) / 2 / sizeof(double), (double)options->elements);
    size_t steps = (size_t)log2((double)options->elements / (double)least) + 2;
    double worst = 0;
    int status = 0;
    for (enum ipro_stream_variant variant = 0; variant < IPRO_STREAM_VARIANTS && status == 0; variant++) {
        if (!options->runs[variant])
            continue;
        const char *name = ipro_stream_variant_names[variant];
        struct ipro_arrays arrays;
        status = ipro_arrays_open(
            &arrays, rig,
            (struct ipro_arrays_plan){rig->cpus, rig->threads, options->elements, variant == IPRO_TUNED, IPRO_ANY_NODE},
            error);
        for (size_t elements = least, done = 0; status == 0 && elements;
             elements = next_size(elements, options->elements)) {
            ipro_rig_progress(rig, name, done++, steps);
            arrays.plan.elements = elements;
            double bytes = (double)elements * IPRO_ARRAYS * sizeof(double), wrong;
            double rate = triad_at_one_size(&arrays, variant, &wrong);
            ipro_table_add_row(table,
                               (struct ipro_cell[]){ipro_text(ipro_stream_kernel_names[IPRO_TRIAD]), ipro_text(name),
                                                    ipro_number(bytes), ipro_validated(rate / 1e6, wrong),
                                                    level_cell(rig, rig->threads, bytes)});
            if ((worst = fmax(worst, wrong)) <= IPRO_STREAM_TOLERANCE)
                ipro_plot_add_point(table, plot, (struct ipro_curve_point){.curve = name, .x = bytes, .y = rate});
        }
        ipro_arrays_close(&arrays);
    }
    ipro_rig_progress(rig, "", steps, steps);
    mark_caches(table, plot, rig, rig->threads);
    return status != 0 ? status : ipro_check_validation(worst, error);
}

struct chaser {
    struct ipro_area area;
    struct ipro_team *team;
};

static int start_chaser(struct chaser *chaser, const struct ipro_rig *rig, const struct ipro_cpu *cpu, size_t bytes,
                        int node, struct ipro_error *error)
{
    chaser->team = NULL;
    int status = ipro_area_map(&chaser->area, rig, (double)bytes + LEAST_BYTES, true, "the chain of pointers", error);
    if (status == 0 && node != IPRO_ANY_NODE)
        status = ipro_topology_bind_memory(&rig->topology, chaser->area.start, bytes, node, error);
    return status != 0 ? status : (chaser->team = ipro_team_start(cpu, 1, error)) ? 0 : -EAGAIN;
}

static void end_chaser(struct chaser *chaser)
{
    ipro_team_end(chaser->team);
    ipro_area_unmap(&chaser->area);
}

int ipro_stream_latency(struct ipro_table *table, const struct ipro_rig *rig, const struct ipro_stream_options *options,
                        struct ipro_error *error)
{
    static const struct ipro_column columns[] = {{"bytes", "Working set", IPRO_COLUMN_BYTES},
                                                 {"latency", "Latency", IPRO_COLUMN_SECONDS},
                                                 {"level", "Fits in", IPRO_COLUMN_TEXT}};
    ipro_table_init(table, "stream-latency", columns, IPRO_COUNT_OF(columns));
    ipro_describe_stream_setting(table, rig, options);
    ipro_table_lead(table, "The time of one load on CPU %d, following pointers in random order", rig->cpus->number);
    struct ipro_plot *plot = add_size_plot(table, "The time of one load", IPRO_COLUMN_SECONDS);
    size_t largest = (size_t)fmax((double)options->elements * sizeof(double), LEAST_BYTES);
    size_t steps = (size_t)log2((double)largest / LEAST_BYTES) + 2;
    struct chaser chaser;
    int status = start_chaser(&chaser, rig, rig->cpus, largest, IPRO_ANY_NODE, error);
    for (size_t bytes = LEAST_BYTES, done = 0; status == 0 && bytes; bytes = next_size(bytes, largest)) {
        ipro_rig_progress(rig, ipro_show_bytes((double)bytes).text, done++, steps);
        double seconds = ipro_seconds_of_a_load(chaser.team, &chaser.area, bytes);
        ipro_table_add_row(
            table, (struct ipro_cell[]){ipro_number(bytes), ipro_number(seconds), level_cell(rig, 1, (double)bytes)});
        ipro_plot_add_point(table, plot, (struct ipro_curve_point){.curve = "load", .x = (double)bytes, .y = seconds});
    }
    ipro_rig_progress(rig, "", steps, steps);
    end_chaser(&chaser);
    mark_caches(table, plot, rig, 1);
    ipro_table_note(table, "It asks for huge pages. Where it gets none, the larger sizes include misses of the TLB.");
    return status;
}

static int add_pair_of_nodes(struct ipro_table *table, const struct ipro_rig *rig,
                             const struct ipro_stream_options *options, struct ipro_arrays_plan plan, double *worst,
                             struct ipro_error *error)
{
    enum ipro_stream_variant variant = options->runs[IPRO_TUNED] ? IPRO_TUNED : IPRO_PLAIN;
    size_t bytes = options->elements * sizeof(double);
    struct ipro_stream_result result;
    struct chaser chaser = {0};
    int status = ipro_stream_measure(&result, rig, options, variant, plan, error);
    if (status == 0 && (status = start_chaser(&chaser, rig, plan.cpus, bytes, plan.node, error)) == 0)
        ipro_table_add_row(table, (struct ipro_cell[]){
                                      ipro_number(plan.cpus->node),
                                      ipro_number(plan.node),
                                      ipro_number(plan.threads),
                                      ipro_validated(ipro_stream_mb_per_s(&result, IPRO_TRIAD), result.error),
                                      ipro_number(ipro_seconds_of_a_load(chaser.team, &chaser.area, bytes)),
                                      ipro_text(ipro_stream_kernel_names[IPRO_TRIAD]),
                                      ipro_text(ipro_stream_variant_names[variant]),
                                  });
    end_chaser(&chaser);
    *worst = fmax(*worst, result.error);
    return status;
}

int ipro_stream_numa(struct ipro_table *table, const struct ipro_rig *rig, const struct ipro_stream_options *options,
                     struct ipro_error *error)
{
    static const struct ipro_column columns[] = {
        {"cpu_node", "Cores of node", IPRO_COLUMN_ID}, {"memory_node", "Memory of node", IPRO_COLUMN_ID},
        {"threads", "Threads", IPRO_COLUMN_COUNT},     {"mb_per_s", "Triad MB/s", IPRO_COLUMN_COUNT},
        {"latency", "Latency", IPRO_COLUMN_SECONDS},   {"kernel", NULL, IPRO_COLUMN_TEXT},
        {"variant", "Variant", IPRO_COLUMN_TEXT}};
    const struct ipro_topology *topology = &rig->topology;
    ipro_table_init(table, "stream-numa", columns, IPRO_COUNT_OF(columns));
    ipro_describe_stream_setting(table, rig, options);
    ipro_table_lead(table, "From the cores of each NUMA node to the memory of each: %s",
                    ipro_show_counted((double)topology->nodes.count, "node has memory", "nodes have memory").text);
    int last_node = 0, status = 0;
    for (size_t thread = 0; thread < rig->threads; thread++)
        last_node = rig->cpus[thread].node > last_node ? rig->cpus[thread].node : last_node;
    struct ipro_cpu *cpus = ipro_alloc(rig->threads, sizeof *cpus);
    size_t all = ((size_t)last_node + 1) * topology->nodes.count;
    double worst = 0;
    for (size_t pair = 0; pair < all && status == 0; pair++) {
        struct ipro_arrays_plan plan = {.cpus = cpus, .node = topology->nodes.items[pair % topology->nodes.count]};
        for (size_t thread = 0; thread < rig->threads; thread++)
            if ((size_t)rig->cpus[thread].node == pair / topology->nodes.count)
                cpus[plan.threads++] = rig->cpus[thread];
        ipro_rig_progress(rig, "pairs of nodes", pair, all);
        status = plan.threads > 0 ? add_pair_of_nodes(table, rig, options, plan, &worst, error) : 0;
    }
    ipro_rig_progress(rig, "", all, all);
    free(cpus);
    return status != 0 ? status : ipro_check_validation(worst, error);
}
