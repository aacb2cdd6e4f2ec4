/* SPDX-License-Identifier: MIT */
/* A plot for each of the dearest paths, over the first parameter. It has a curve for each group and for each value of
 * the second parameter. */
#include "base/plot.h"
#include "ensemble/modelling.h"
#include "ensemble/rows.h"

#include <math.h>

enum { MOST_PATHS = 4, MOST_CURVES = 6, STEPS = 40 };

struct drawing {
    struct ipro_table *table;
    struct ipro_plot *plot;
    const struct ipro_modelling *modelling;
    const char *curve;
};

static void draw_law(const struct drawing *drawing, double from, double to, double second)
{
    for (int step = 0; step <= STEPS; step++) {
        double share = (double)step / STEPS, x = from > 0 ? from * pow(to / from, share) : from + (to - from) * share;
        double y = ipro_law_at(&drawing->modelling->laws.fits[0].law, (double[]){x, second});
        ipro_plot_add_point(drawing->table, drawing->plot,
                            (struct ipro_curve_point){.curve = drawing->curve, IPRO_CURVE_LINE, x, y, 0, 0});
    }
}

static void draw_curve(const struct drawing *drawing, double second)
{
    const struct ipro_modelling *modelling = drawing->modelling;
    const struct ipro_growth_options *growth = &modelling->options->growth;
    double from = INFINITY, to = -INFINITY;
    for (const struct ipro_law_point *point = modelling->points; point < modelling->points + modelling->data.count;
         point++) {
        double mean = point->runs.mean, deviation = point->runs.count > 1 ? sqrt(point->runs.variance) : 0;
        from = fmin(from, point->at[0]);
        to = fmax(to, point->at[0]);
        if (point->at[1] == second)
            ipro_plot_add_point(drawing->table, drawing->plot,
                                (struct ipro_curve_point){.curve = drawing->curve,
                                                          IPRO_CURVE_POINTS,
                                                          point->at[0],
                                                          mean,
                                                          mean - deviation,
                                                          mean + deviation});
    }
    if (growth->predicts && growth->target[1] == second) {
        struct ipro_forecast forecast = ipro_modelling_forecast(modelling, growth->target);
        ipro_plot_add_point(drawing->table, drawing->plot,
                            (struct ipro_curve_point){.curve = "predicted",
                                                      IPRO_CURVE_POINTS,
                                                      growth->target[0],
                                                      forecast.value,
                                                      forecast.low,
                                                      forecast.high});
        from = fmin(from, growth->target[0]);
        to = fmax(to, growth->target[0]);
    }
    draw_law(drawing, from, to, second);
}

/* At most `limit` values of the second parameter, spread over all. */
static size_t choose_seconds(double *chosen, const struct ipro_modelling *modelling, size_t limit)
{
    const struct ipro_growth_options *growth = &modelling->options->growth;
    double *all = ipro_alloc(modelling->data.count + 1, sizeof *all);
    size_t count = 0, distinct = 0;
    for (; count < modelling->data.count; count++)
        all[count] = modelling->points[count].at[1];
    if (growth->predicts)
        all[count++] = growth->target[1];
    ipro_sort_numbers(all, count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || all[i] != all[distinct - 1])
            all[distinct++] = all[i];
    count = distinct < limit ? distinct : limit;
    for (size_t i = 0; i < count; i++)
        chosen[i] = all[count > 1 ? i * (distinct - 1) / (count - 1) : distinct - 1];
    free(all);
    return count;
}

static void draw_group(struct drawing drawing, const char *label, size_t most_curves)
{
    const struct ipro_growth_options *growth = &drawing.modelling->options->growth;
    double seconds[MOST_CURVES];
    size_t count = choose_seconds(seconds, drawing.modelling, most_curves);
    for (size_t i = 0; i < count; i++) {
        char *name = label ? ipro_format("%s", label) : NULL;
        if (growth->parameter_count > 1)
            ipro_append(&name, ", ", "%s=%.12g", growth->parameters[1], seconds[i]);
        drawing.curve = name ? name : "runs and law";
        draw_curve(&drawing, seconds[i]);
        free(name);
    }
}

static void plot_node(struct ipro_table *table, struct ipro_modelling *modelling, ipro_id node, const char *title)
{
    const struct ipro_ensemble *ensemble = modelling->ensemble;
    const char *const *names = modelling->options->growth.parameters;
    size_t groups = ensemble->groups.count < MOST_CURVES ? ensemble->groups.count : MOST_CURVES;
    struct drawing drawing = {.table = table, .modelling = modelling};
    char *caption = NULL;
    ipro_modelling_take(modelling, node);
    for (size_t group = 0; group < groups; group++) {
        const struct ipro_fitted_law *fit = ipro_modelling_fit(modelling, group);
        const char *label = ensemble->groups.items[group].label;
        if (!fit)
            continue;
        if (!drawing.plot)
            drawing.plot = ipro_table_add_plot(table, (struct ipro_plot){.kind = IPRO_PLOT_CURVES,
                                                                         .title = title,
                                                                         .x_title = names[0],
                                                                         .x_type = IPRO_COLUMN_AMOUNT,
                                                                         .y_type = ipro_shown_type(ensemble)});
        draw_group(drawing, label, MOST_CURVES / groups);
        char *formula = ipro_law_formula(&fit->law, names, 3);
        ipro_append(&caption, "; ", "%s%s%s", label ? label : "", label ? ": " : "", formula);
        free(formula);
    }
    if (drawing.plot)
        drawing.plot->caption = ipro_intern_owned(&table->strings, caption);
}

void ipro_plot_laws(struct ipro_table *table, struct ipro_modelling *modelling)
{
    if (modelling->has_wall_time)
        plot_node(table, modelling, IPRO_WALL_TIME_NODE, "Wall time");
    plot_node(table, modelling, 0, "Whole run");
    ipro_node_list nodes = ipro_telling_nodes(modelling->ensemble, modelling->options, MOST_PATHS);
    for (size_t i = 0; i < nodes.count; i++)
        plot_node(table, modelling, nodes.items[i], modelling->ensemble->nodes.items[nodes.items[i]].name);
    free(nodes.items);
}
