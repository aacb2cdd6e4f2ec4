/* SPDX-License-Identifier: MIT */
#include "ensemble/derive.h"

#include "ensemble/facts.h"
#include "formats/read/recognise.h"
#include "profile/metric_names.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

const struct ipro_ensemble_metric *ipro_ensemble_metric_with_side(const struct ipro_ensemble *ensemble,
                                                                  const char *typed)
{
    char *name = ipro_format("%.*s", (int)ipro_length_without_side(typed), typed);
    const struct ipro_ensemble_metric *whole = ipro_ensemble_metric_named(ensemble, typed);
    const struct ipro_ensemble_metric *bare = ipro_ensemble_metric_named(ensemble, name);
    free(name);
    return bare && bare->is_derived && !(whole && whole->is_derived) ? bare : whole;
}

/* The ensemble keeps only the metrics that were asked for, so the file is read again. A pipe cannot be. */
static void guess_from_file(struct ipro_guess *guess, struct ipro_strings *strings, const char *file)
{
    struct ipro_profile profile;
    struct stat status;
    ipro_profile_init(&profile);
    if (stat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        ipro_read_profile_of(&profile, file, NULL, &(struct ipro_error){0}) == 0)
        ipro_guess_metric(guess, &profile);
    guess->best = ipro_intern(strings, guess->best);
    ipro_profile_free(&profile);
}

void ipro_guess_ensemble_metric(struct ipro_guess *guess, struct ipro_ensemble *ensemble)
{
    for (size_t i = 0; i < ensemble->metric_count; i++)
        if (ensemble->metrics[i].unit)
            ipro_guess_consider(guess, ensemble->metrics[i].name);
    guess_from_file(guess, &ensemble->strings, ensemble->runs.items[0].file);
    if (ensemble->runs.count > 1)
        guess_from_file(guess, &ensemble->strings, ensemble->runs.items[ensemble->runs.count - 1].file);
}

static int refuse_name(struct ipro_ensemble *ensemble, struct ipro_scanner *scanner, const struct ipro_operand *operand)
{
    struct ipro_guess guess = {.typed = operand->name};
    if (!operand->is_metadata)
        ipro_guess_ensemble_metric(&guess, ensemble);
    for (size_t i = 0; i < ensemble->runs.items[0].facts.count; i++)
        ipro_guess_consider(&guess, ensemble->runs.items[0].facts.items[i].key);
    char *remedy = guess.best ? ipro_format("did you mean \"%s\"?", guess.best)
                              : ipro_format("ipro report FILE --view metrics, and --view metadata, show a run's");
    ipro_scanner_fail(scanner, operand->at, remedy, "no run has the %smetadata '%s'",
                      operand->is_metadata ? "" : "metric or ", operand->name);
    free(remedy);
    return -EINVAL;
}

static int find_source(struct ipro_ensemble *ensemble, struct ipro_derivation *derivation, size_t index,
                       struct ipro_error *error)
{
    const struct ipro_operand *operand = &derivation->expression.operands.items[index];
    struct ipro_source *source = &derivation->sources[index];
    if (!operand->is_metadata && (source->metric = ipro_ensemble_metric_with_side(ensemble, operand->name)))
        return 0;
    size_t run = 0;
    while (run < ensemble->runs.count && !ipro_run_fact(&ensemble->runs.items[run], operand->name))
        run++;
    if (run == ensemble->runs.count)
        return refuse_name(ensemble, &derivation->expression.scanner, operand);
    source->numbers = ipro_alloc(ensemble->runs.count, sizeof *source->numbers);
    int result = 0;
    for (run = 0; run < ensemble->runs.count && result == 0; run++)
        result = ipro_need_number(ensemble, &ensemble->runs.items[run], operand->name, &source->numbers[run], error);
    return result;
}

/* Metadata has no unit, but ipro's own times are seconds. */
static const char *unit_of(const struct ipro_source *source, const char *name)
{
    if (source->metric)
        return source->metric->unit;
    return strcmp(name, "wall_time") == 0 || strcmp(name, IPRO_METRIC_CPU_TIME) == 0 ? "s" : NULL;
}

int ipro_ensemble_derive(struct ipro_ensemble *ensemble, struct ipro_derivation *derivation, struct ipro_error *error)
{
    const struct ipro_expression *expression = &derivation->expression;
    const char **units = ipro_alloc(expression->operands.count, sizeof *units);
    derivation->sources = ipro_alloc(expression->operands.count, sizeof *derivation->sources);
    bool is_inclusive = false;
    int result = 0;
    for (size_t i = 0; i < expression->operands.count && (result = find_source(ensemble, derivation, i, error)) == 0;
         i++) {
        const struct ipro_source *source = &derivation->sources[i];
        units[i] = unit_of(source, expression->operands.items[i].name);
        is_inclusive |=
            source->metric && ipro_name_means_total(expression->operands.items[i].name, source->metric->is_inclusive);
    }
    if (result == 0) {
        derivation->metric = &ensemble->metrics[ensemble->metric_count++];
        *derivation->metric = (struct ipro_ensemble_metric){
            .name = ipro_intern(&ensemble->strings, expression->name),
            .unit = ipro_intern(&ensemble->strings, ipro_expression_unit(expression, units)),
            .is_inclusive = is_inclusive,
            .is_derived = true};
        ipro_derivation_compute(ensemble, derivation);
    }
    free(units);
    return result;
}

void ipro_derivation_compute(const struct ipro_ensemble *ensemble, struct ipro_derivation *derivation)
{
    struct ipro_expression *expression = &derivation->expression;
    size_t count = expression->operands.count;
    double *selves = ipro_alloc(count, sizeof *selves), *totals = ipro_alloc(count, sizeof *totals);
    enum ipro_side *sides = ipro_alloc(count, sizeof *sides);
    for (size_t i = 0; i < count; i++)
        sides[i] = ipro_side_named(expression->operands.items[i].name);
    derivation->metric->figures.count = 0;
    for (size_t cell = 0; cell < ensemble->cells.count; cell++) {
        for (size_t i = 0; i < count; i++) {
            const struct ipro_source *source = &derivation->sources[i];
            if (!source->metric) {
                selves[i] = totals[i] = source->numbers[ensemble->cells.items[cell].run];
                continue;
            }
            struct ipro_figure figure = source->metric->figures.items[cell];
            selves[i] = sides[i] == IPRO_TOTAL_SIDE ? figure.total : figure.self;
            totals[i] = sides[i] == IPRO_SELF_SIDE ? figure.self : figure.total;
        }
        IPRO_PUSH(derivation->metric->figures,
                  {ipro_expression_value(expression, selves), ipro_expression_value(expression, totals)});
    }
    free(sides);
    free(totals);
    free(selves);
}

void ipro_derivation_free(struct ipro_derivation *derivation)
{
    for (size_t i = 0; derivation->sources && i < derivation->expression.operands.count; i++)
        free(derivation->sources[i].numbers);
    free(derivation->sources);
    ipro_expression_free(&derivation->expression);
}
