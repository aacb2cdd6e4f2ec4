/* SPDX-License-Identifier: MIT */
/* The view `model`. People get the wall time and the whole run as rows, and scripts get them in the metadata. */
#include "base/units.h"
#include "ensemble/modelling.h"
#include "ensemble/rows.h"

#include <math.h>

enum column {
    PATH,
    GROUP,
    FORMULA,
    EXPONENT,
    LOG_EXPONENT,
    SECOND_EXPONENT,
    SECOND_LOG_EXPONENT,
    CONSTANT,
    COEFFICIENT,
    ERROR,
    POINTS,
    RUNS,
    PREDICTION,
    LOW,
    HIGH,
    RIVAL,
    COLUMNS
};

static const double poor_error = 0.15;

struct listing {
    struct ipro_table *table;
    struct ipro_modelling modelling;
    size_t poor_laws, doubtful_laws, partial_paths;
};

static void begin(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                  const struct ipro_ensemble_options *options)
{
    const struct ipro_growth_options *growth = &options->growth;
    enum ipro_column_type type = ipro_shown_type(ensemble);
    bool has_second = growth->parameter_count > 1;
    const struct ipro_column columns[COLUMNS] = {
        [PATH] = {"path", ipro_node_title(ensemble), IPRO_COLUMN_PATH},
        [GROUP] = {ensemble->group_keys.count > 0 ? "group" : NULL, "Group", IPRO_COLUMN_TEXT},
        [FORMULA] = {"formula", "Law", IPRO_COLUMN_COMMAND}, /* which is shortened no sooner than the path */
        [EXPONENT] = {"exponent", NULL, IPRO_COLUMN_AMOUNT},
        [LOG_EXPONENT] = {"log_exponent", NULL, IPRO_COLUMN_AMOUNT},
        [SECOND_EXPONENT] = {has_second ? "second_exponent" : NULL, NULL, IPRO_COLUMN_AMOUNT},
        [SECOND_LOG_EXPONENT] = {has_second ? "second_log_exponent" : NULL, NULL, IPRO_COLUMN_AMOUNT},
        [CONSTANT] = {"constant", NULL, type},
        [COEFFICIENT] = {"coefficient", NULL, type},
        [ERROR] = {"error", "Error", IPRO_COLUMN_SHARE},
        [POINTS] = {"points", "Points", IPRO_COLUMN_COUNT},
        [RUNS] = {"runs", NULL, IPRO_COLUMN_COUNT},
        [PREDICTION] = {growth->predicts ? "prediction" : NULL, "Predicted", type},
        [LOW] = {growth->predicts ? "prediction_low" : NULL, "From", type},
        [HIGH] = {growth->predicts ? "prediction_high" : NULL, "To", type},
        [RIVAL] = {"rival", NULL, IPRO_COLUMN_TEXT},
    };
    ipro_table_init(table, "model", columns, COLUMNS);
    ipro_describe_ensemble(table, ensemble, options);
    char *line = NULL;
    for (size_t i = 0; i < growth->parameter_count; i++) {
        ipro_append(&line, " and ", i == 0 ? "Laws in %s" : "%s", growth->parameters[i]);
        ipro_table_add_meta(table, i == 0 ? "parameter" : "second_parameter", ipro_text(growth->parameters[i]));
    }
    for (size_t i = 0; growth->predicts && i < growth->parameter_count; i++) {
        ipro_append(&line, i == 0 ? ", and a run at " : ", ", "%s=%.12g", growth->parameters[i], growth->target[i]);
        ipro_table_add_meta(table, i == 0 ? "predicted_at" : "second_predicted_at", ipro_number(growth->target[i]));
    }
    ipro_table_lead(table, "%s%s", line, growth->predicts ? " with its 95% interval" : "");
    free(line);
}

static struct ipro_cell formula_cell(const struct listing *listing, const struct ipro_law *law, bool is_doubtful)
{
    const struct ipro_ensemble_options *options = listing->modelling.options;
    char *formula = ipro_law_formula(law, options->growth.parameters, options->rows.is_for_people ? 3 : 9);
    if (is_doubtful && options->rows.is_for_people)
        ipro_append(&formula, " ", "?");
    return ipro_text(ipro_intern_owned(&listing->table->strings, formula));
}

static void fill_in_law(struct ipro_cell *cells, struct listing *listing, const struct ipro_fitted_law *fit)
{
    const struct ipro_modelling *modelling = &listing->modelling;
    const struct ipro_law *law = &fit->law, *rival = ipro_rival_law(&modelling->laws);
    cells[FORMULA] = formula_cell(listing, law, rival);
    cells[RIVAL] = rival ? formula_cell(listing, rival, false) : ipro_null(NULL);
    for (size_t parameter = 0; parameter < IPRO_MAX_PARAMETERS; parameter++) {
        size_t term = ipro_leading_term(law, parameter);
        const struct ipro_factor *factor =
            &ipro_factors[term < law->term_count ? law->terms[term].factors[parameter] : 0];
        cells[parameter == 0 ? EXPONENT : SECOND_EXPONENT] = ipro_number(ipro_factor_exponent(factor));
        cells[parameter == 0 ? LOG_EXPONENT : SECOND_LOG_EXPONENT] = ipro_number(factor->log_exponent);
    }
    size_t leading = ipro_leading_term(law, 0);
    cells[CONSTANT] = ipro_number(law->has_constant ? law->coefficients[law->term_count] : 0);
    cells[COEFFICIENT] = ipro_number(leading < law->term_count ? law->coefficients[leading] : 0);
    cells[ERROR] = ipro_number(ipro_left_out_error(&modelling->data, fit));
    listing->poor_laws += cells[ERROR].number > poor_error;
    listing->doubtful_laws += rival != NULL;
    if (!modelling->options->growth.predicts)
        return;
    struct ipro_forecast forecast = ipro_modelling_forecast(modelling, modelling->options->growth.target);
    cells[PREDICTION] = ipro_number_or(forecast.value, "the law is negative there, or has no value");
    cells[LOW] = ipro_number(forecast.low);
    cells[HIGH] = ipro_number(forecast.high);
}

/* False if the group lacks the node. */
static bool fill_in(struct ipro_cell *cells, struct listing *listing, size_t group)
{
    struct ipro_modelling *modelling = &listing->modelling;
    const struct ipro_fitted_law *fit = ipro_modelling_fit(modelling, group);
    size_t points = modelling->data.count;
    bool is_partial = points < modelling->settings.group_start[group + 1] - modelling->settings.group_start[group];
    for (size_t column = GROUP; column < COLUMNS; column++)
        cells[column] = ipro_null(column == FORMULA || (column > FORMULA && !modelling->options->rows.is_for_people)
                                      ? "it was measured at only one point, or its values are too extreme to fit"
                                      : NULL);
    if (fit)
        fill_in_law(cells, listing, fit);
    cells[GROUP] = ipro_text(modelling->ensemble->groups.items[group].label);
    cells[POINTS] = is_partial || !modelling->options->rows.is_for_people ? ipro_number(points) : ipro_null(NULL);
    cells[RUNS] = ipro_number((double)points + modelling->data.repeat_freedom);
    listing->partial_paths += is_partial && points > 0;
    return points > 0;
}

static void add_rows(struct listing *listing, ipro_id node, struct ipro_cell path)
{
    struct ipro_cell cells[COLUMNS] = {[PATH] = path};
    ipro_modelling_take(&listing->modelling, node);
    for (size_t group = 0; group < listing->modelling.ensemble->groups.count; group++)
        if (fill_in(cells, listing, group))
            ipro_table_add_row(listing->table, cells);
}

static void add_meta(struct listing *listing, ipro_id node, const char *prefix)
{
    struct ipro_table *table = listing->table;
    struct ipro_cell cells[COLUMNS];
    ipro_modelling_take(&listing->modelling, node);
    for (size_t group = 0; group < listing->modelling.ensemble->groups.count; group++) {
        const char *label = listing->modelling.ensemble->groups.items[group].label;
        if (!fill_in(cells, listing, group))
            continue;
        for (size_t column = FORMULA; column < COLUMNS; column++)
            if (table->columns[column].key)
                ipro_table_add_meta(table,
                                    ipro_intern_format(&table->strings, "%s_%s%s%s", prefix, table->columns[column].key,
                                                       label ? "." : "", label ? label : ""),
                                    cells[column]);
    }
    listing->poor_laws = listing->doubtful_laws = listing->partial_paths = 0; /* the notes count rows */
}

static void add_notes(const struct listing *listing)
{
    struct ipro_table *table = listing->table;
    ipro_note_weak_design(table, &listing->modelling);
    ipro_note_unnoticed_keys(table, listing->modelling.ensemble, &listing->modelling.settings);
    if (listing->partial_paths > 0)
        ipro_table_note(table, "%s on fewer points, since what a run lacks is not taken as 0.",
                        ipro_show_counted((double)listing->partial_paths, "row rests", "rows rest").text);
    if (listing->poor_laws > 0)
        ipro_table_note(table, "%s by more than %.0f%%: the runs are noisy there, or follow no one law.",
                        ipro_show_counted((double)listing->poor_laws, "law errs", "laws err").text, 100 * poor_error);
    if (listing->modelling.options->rows.is_for_people)
        ipro_table_note(table, "Error is the mean miss at a point that was left out of the fit.%s",
                        listing->doubtful_laws > 0 ? " With ?, another law fits about as well." : "");
}

int ipro_ensemble_model(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                        const struct ipro_ensemble_options *options, struct ipro_error *error)
{
    struct listing listing = {.table = table};
    int result = ipro_modelling_begin(&listing.modelling, ensemble, options, error);
    if (result != 0)
        return result;
    begin(table, ensemble, options);
    bool is_for_people = options->rows.is_for_people;
    if (listing.modelling.has_wall_time && is_for_people)
        add_rows(&listing, IPRO_WALL_TIME_NODE, ipro_path(ipro_table_add_path(table, 0, IPRO_WALL_TIME_ROW)));
    else if (listing.modelling.has_wall_time)
        add_meta(&listing, IPRO_WALL_TIME_NODE, "wall_time");
    if (is_for_people)
        add_rows(&listing, 0, ipro_path(0));
    else
        add_meta(&listing, 0, "whole_run");
    struct ipro_node_rows rows = ipro_node_rows(ensemble, options);
    for (size_t i = 0; i < rows.nodes.count; i++)
        add_rows(&listing, rows.nodes.items[i], ipro_node_path(&rows, table, ensemble, rows.nodes.items[i]));
    if (options->has_plots)
        ipro_plot_laws(table, &listing.modelling);
    add_notes(&listing);
    ipro_add_ensemble_notes(table, ensemble, rows.left_out);
    ipro_node_rows_free(&rows);
    ipro_modelling_free(&listing.modelling);
    return 0;
}
