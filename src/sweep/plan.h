/* SPDX-License-Identifier: MIT */
/* What a sweep is to run, as words that still have their {KEY}s. */
#ifndef IPRO_SWEEP_PLAN_H
#define IPRO_SWEEP_PLAN_H

#include "base/text.h"
#include "sweep/grid.h"

/* Starts zeroed. Its texts live in the grid's strings, or outlive it. */
struct ipro_sweep_plan {
    struct ipro_grid grid;
    long repeats;
    const char *folder;
    ipro_word_list command;
    ipro_word_list flags;       /* for ipro run, each with its value attached */
    ipro_word_list environment; /* NAME=VALUE */
};

/* Refuses too many runs, and a parameter that would change nothing. */
int ipro_sweep_plan_check(const struct ipro_sweep_plan *plan, struct ipro_error *error);
void ipro_sweep_plan_free(struct ipro_sweep_plan *plan);

/* All that must stay the same for runs to share a folder, a line for each part: not the values, nor the repeats. */
char *ipro_sweep_plan_recipe(const struct ipro_sweep_plan *plan);

struct ipro_planned_run {
    ipro_word_list arguments; /* of ipro run; followed by a NULL */
    ipro_word_list environment;
    struct ipro_strings strings;
};

struct ipro_planned_run ipro_sweep_plan_run(const struct ipro_sweep_plan *plan, size_t point, long repeat,
                                            const char *output);
/* As it would be typed in a shell. */
char *ipro_planned_run_line(const struct ipro_planned_run *run);
void ipro_planned_run_free(struct ipro_planned_run *run);

#endif
