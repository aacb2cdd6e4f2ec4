/* SPDX-License-Identifier: MIT */
/* The speed-up beside the ideal, and the efficiencies, over the count. */
#include "base/plot.h"
#include "ensemble/scaling_study.h"

#include <math.h>

enum { MOST_GROUPS = 6, MOST_CURVES = 6 };

struct drawing {
    struct ipro_table *table;
    const struct ipro_scaling *study;
    struct ipro_plot wanted;
    struct ipro_plot *plot; /* once it has a point */
    double width;           /* only runs with so many threads a rank, or 0 for all */
};

static struct drawing drawing_of(struct ipro_table *table, const struct ipro_scaling *study, const char *title,
                                 enum ipro_column_type type)
{
    struct ipro_plot wanted = {.kind = IPRO_PLOT_CURVES,
                               .title = title,
                               .x_title = study->count_name,
                               .x_type = IPRO_COLUMN_AMOUNT,
                               .y_type = type};
    return (struct drawing){table, study, wanted, NULL, 0};
}

static double width_of(const struct ipro_scaling *study, size_t configuration)
{
    const double *at = study->settings.list.items[configuration].place.at;
    return at[0] / at[1];
}

static void draw(struct drawing *drawing, size_t group, const char *name, enum ipro_curve_style style, size_t offset)
{
    const struct ipro_scaling *study = drawing->study;
    for (size_t i = study->settings.group_start[group]; i < study->settings.group_start[group + 1]; i++) {
        const struct ipro_configuration *own = &study->configurations[i];
        double y = *(const double *)((const char *)own + offset);
        double spread = offset == offsetof(struct ipro_configuration, speedup) && own->elapsed_stddev > 0
                            ? y * own->elapsed_stddev / own->pop.elapsed_time
                            : 0;
        if (!isfinite(y) || (drawing->width > 0 && width_of(study, i) != drawing->width))
            continue;
        if (!drawing->plot)
            drawing->plot = ipro_table_add_plot(drawing->table, drawing->wanted);
        ipro_plot_add_point(drawing->table, drawing->plot,
                            (struct ipro_curve_point){.curve = name, style, own->count, y, y - spread, y + spread});
    }
}

#define DRAW(drawing, group, name, style, field) \
    draw(drawing, group, name, IPRO_CURVE_##style, offsetof(struct ipro_configuration, field))

/* As 2x1 and 1x2 do. One curve would then run back and forth. */
static bool has_equal_counts(const struct ipro_scaling *study, size_t group)
{
    bool has_equal = false;
    for (size_t i = study->settings.group_start[group] + 1; i < study->settings.group_start[group + 1]; i++)
        has_equal |= study->configurations[i].count == study->configurations[i - 1].count;
    return has_equal;
}

static void draw_each_width(struct drawing *drawing, size_t group, const char *name, size_t offset)
{
    const struct ipro_scaling *study = drawing->study;
    for (size_t curve = 0; curve < MOST_CURVES; curve++) {
        double next = INFINITY;
        for (size_t i = study->settings.group_start[group]; i < study->settings.group_start[group + 1]; i++)
            next = width_of(study, i) > drawing->width ? fmin(next, width_of(study, i)) : next;
        if (isinf(next))
            break;
        drawing->width = next;
        draw(drawing, group, ipro_intern_format(&drawing->table->strings, "%s, %.5g a rank", name, next),
             IPRO_CURVE_JOINED, offset);
    }
    drawing->width = 0;
}

static void plot_efficiencies(struct ipro_table *table, const struct ipro_scaling *study, size_t group)
{
    const char *label = study->ensemble->groups.items[group].label;
    const char *title = label ? ipro_intern_format(&table->strings, "Efficiencies of %s", label) : "Efficiencies";
    struct drawing drawing = drawing_of(table, study, title, IPRO_COLUMN_SHARE);
    if (has_equal_counts(study, group)) {
        draw_each_width(&drawing, group, "global", offsetof(struct ipro_configuration, global_efficiency));
        return;
    }
    bool has_both = false;
    for (size_t i = study->settings.group_start[group]; i < study->settings.group_start[group + 1]; i++) {
        const struct ipro_pop *pop = &study->configurations[i].pop;
        has_both |= pop->num_mpi_ranks > 0 && pop->num_cpus > pop->num_mpi_ranks;
    }
    DRAW(&drawing, group, "global", JOINED, global_efficiency);
    DRAW(&drawing, group, "parallel", JOINED, pop.parallel_efficiency);
    DRAW(&drawing, group, "computation", JOINED, computation_scalability);
    if (has_both) {
        DRAW(&drawing, group, "MPI", JOINED, pop.mpi_parallel_efficiency);
        DRAW(&drawing, group, "OpenMP", JOINED, pop.omp_parallel_efficiency);
    }
    if (!drawing.plot)
        DRAW(&drawing, group, "share of the ideal speed-up", JOINED, scaling_efficiency);
}

void ipro_plot_scaling(struct ipro_table *table, const struct ipro_scaling *study)
{
    const struct ipro_run_group *groups = study->ensemble->groups.items;
    size_t count = study->ensemble->groups.count < MOST_GROUPS ? study->ensemble->groups.count : MOST_GROUPS;
    struct drawing speedup = drawing_of(table, study, "Speed-up", IPRO_COLUMN_RATIO);
    for (size_t group = 0; group < count; group++) {
        const char *name = groups[group].label ? groups[group].label : "measured";
        if (has_equal_counts(study, group))
            draw_each_width(&speedup, group, name, offsetof(struct ipro_configuration, speedup));
        else
            DRAW(&speedup, group, name, JOINED, speedup);
    }
    for (size_t group = 0; speedup.plot && group < count; group++)
        DRAW(&speedup, group,
             count > 1 ? ipro_intern_format(&table->strings, "ideal for %s", groups[group].label) : "ideal", GUIDE,
             ideal_speedup);
    for (size_t group = 0; group < count; group++)
        plot_efficiencies(table, study, group);
}
