/* SPDX-License-Identifier: MIT */
#include "sweep/plan.h"

#include "base/text.h"
#include "base/units.h"

#include <string.h>

static void note_uses(const struct ipro_grid *grid, const ipro_word_list *words, bool *is_used)
{
    for (size_t i = 0; i < words->count; i++)
        free(ipro_grid_fill(grid, 0, words->items[i], is_used));
}

static int check_uses(const struct ipro_sweep_plan *plan, struct ipro_error *error)
{
    const struct ipro_grid *grid = &plan->grid;
    bool *is_used = ipro_alloc(grid->parameters.count, sizeof *is_used);
    note_uses(grid, &plan->command, is_used);
    note_uses(grid, &plan->flags, is_used);
    note_uses(grid, &plan->environment, is_used);
    int result = 0;
    for (size_t i = 0; i < grid->parameters.count && result == 0; i++) {
        const char *key = grid->parameters.items[i].key;
        if (is_used[i])
            continue;
        result = ipro_refuse(error, NULL, "nothing uses the parameter %s", key);
        ipro_error_advise(error, "write {%s} in the command, or put it in the environment with --env NAME={%s}", key,
                          key);
    }
    free(is_used);
    return result;
}

static int check_tags(const struct ipro_sweep_plan *plan, const char *key, struct ipro_error *error)
{
    char *prefix = ipro_format("--meta=%s=", key);
    int result = 0;
    for (size_t i = 0; i < plan->flags.count; i++)
        if (ipro_starts_with(plan->flags.items[i], prefix))
            result = ipro_refuse(error, "give --meta another key", "the sweep tags each run with '%s' itself", key);
    free(prefix);
    return result;
}

int ipro_sweep_plan_check(const struct ipro_sweep_plan *plan, struct ipro_error *error)
{
    double runs = (double)ipro_grid_points(&plan->grid) * (double)plan->repeats;
    if (runs > IPRO_MAX_SWEEP_RUNS)
        return ipro_refuse(error, "give fewer values or repeats", "that would be %s runs, and the limit is %s",
                           ipro_show_count(runs).text, ipro_show_count(IPRO_MAX_SWEEP_RUNS).text);
    for (size_t i = 0; i < plan->environment.count; i++) {
        const char *setting = plan->environment.items[i];
        if (setting[0] == '=' || !strchr(setting, '='))
            return ipro_refuse(error, "write it as OMP_NUM_THREADS={threads}", "--env takes NAME=VALUE, not '%s'",
                               setting);
    }
    int result = check_tags(plan, IPRO_REPEAT_KEY, error);
    for (size_t i = 0; i < plan->grid.parameters.count && result == 0; i++)
        result = check_tags(plan, plan->grid.parameters.items[i].key, error);
    return result != 0 ? result : check_uses(plan, error);
}

void ipro_sweep_plan_free(struct ipro_sweep_plan *plan)
{
    free(plan->command.items);
    free(plan->flags.items);
    free(plan->environment.items);
    ipro_grid_free(&plan->grid);
}

static void append_part(char **recipe, const char *title, const ipro_word_list *words)
{
    char *line = NULL;
    ipro_append_quoted(&line, words);
    char *one_line = ipro_text_printable(line ? line : "(none)");
    ipro_append(recipe, "", "%s %s\n", title, one_line);
    free(one_line);
    free(line);
}

char *ipro_sweep_plan_recipe(const struct ipro_sweep_plan *plan)
{
    ipro_word_list keys = {0};
    for (size_t i = 0; i < plan->grid.parameters.count; i++)
        IPRO_PUSH(keys, plan->grid.parameters.items[i].key);
    char *recipe = NULL;
    append_part(&recipe, "command", &plan->command);
    append_part(&recipe, "parameters", &keys);
    append_part(&recipe, "options", &plan->flags);
    append_part(&recipe, "environment", &plan->environment);
    free(keys.items);
    return recipe;
}

static void add_filled(ipro_word_list *filled, struct ipro_strings *strings, const struct ipro_grid *grid, size_t point,
                       const ipro_word_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        IPRO_PUSH(*filled, ipro_intern_owned(strings, ipro_grid_fill(grid, point, words->items[i], NULL)));
}

struct ipro_planned_run ipro_sweep_plan_run(const struct ipro_sweep_plan *plan, size_t point, long repeat,
                                            const char *output)
{
    const struct ipro_grid *grid = &plan->grid;
    struct ipro_planned_run run = {0};
    add_filled(&run.environment, &run.strings, grid, point, &plan->environment);
    IPRO_PUSH(run.arguments, ipro_intern(&run.strings, "-o"));
    IPRO_PUSH(run.arguments, ipro_intern(&run.strings, output));
    add_filled(&run.arguments, &run.strings, grid, point, &plan->flags);
    for (size_t i = 0; i < grid->parameters.count; i++)
        IPRO_PUSH(run.arguments, ipro_intern_format(&run.strings, "--meta=%s=%s", grid->parameters.items[i].key,
                                                    ipro_grid_value(grid, point, i)));
    IPRO_PUSH(run.arguments, ipro_intern_format(&run.strings, "--meta=" IPRO_REPEAT_KEY "=%ld", repeat));
    IPRO_PUSH(run.arguments, ipro_intern(&run.strings, "--"));
    add_filled(&run.arguments, &run.strings, grid, point, &plan->command);
    IPRO_PUSH(run.arguments, NULL);
    run.arguments.count--;
    return run;
}

char *ipro_planned_run_line(const struct ipro_planned_run *run)
{
    char *line = run->environment.count > 0 ? ipro_format("env") : NULL;
    ipro_append_quoted(&line, &run->environment);
    ipro_append(&line, " ", "ipro run");
    ipro_append_quoted(&line, &run->arguments);
    return line;
}

void ipro_planned_run_free(struct ipro_planned_run *run)
{
    free(run->arguments.items);
    free(run->environment.items);
    ipro_strings_free(&run->strings);
}
