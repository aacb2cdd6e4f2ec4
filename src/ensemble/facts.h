/* SPDX-License-Identifier: MIT */
/* The runs' metadata: looking it up, choosing runs by it, and grouping them. */
#ifndef IPRO_ENSEMBLE_FACTS_H
#define IPRO_ENSEMBLE_FACTS_H

#include "ensemble/ensemble.h"

#include <regex.h>

/* NAN unless all of the text is a finite decimal number. */
double ipro_number_in(const char *text);

/* Where a user's key is also one of ipro's, that one becomes "ipro.KEY". */
void ipro_take_facts(struct ipro_run *run, struct ipro_strings *strings, const struct ipro_profile *profile);
/* NULL if the run has none. The key may start with "user.". */
const struct ipro_metadata *ipro_run_fact(const struct ipro_run *run, const char *key);
/* Also if only one of them has the key. */
bool ipro_runs_differ_in(const struct ipro_run *one, const struct ipro_run *other, const char *key);
/* NAN if the run has none, or it is no number. */
double ipro_run_number(const struct ipro_run *run, const char *key);
/* The same with an error that names the run, or a key that may have been meant. */
int ipro_need_number(const struct ipro_ensemble *ensemble, const struct ipro_run *run, const char *key, double *number,
                     struct ipro_error *error);

/* KEY=VALUE, with != < <= > >= or ~ for the sign. */
struct ipro_condition {
    char *key;
    const char *sign;
    const char *value;
    bool is_expression;
    regex_t expression;
    bool has_met_key;
};

/* `text` must outlive it. Free it even after a failure. */
int ipro_condition_parse(struct ipro_condition *condition, const char *text, struct ipro_error *error);
void ipro_condition_free(struct ipro_condition *condition);
/* 1, 0, or an error. A run without the key meets only !=. */
int ipro_condition_test(struct ipro_condition *condition, const struct ipro_run *run, struct ipro_error *error);
/* For a key that no run has. `example` is one of them. */
int ipro_refuse_key(const struct ipro_run *example, const char *key, struct ipro_error *error);

/* One group for each combination of values, in their order; with no keys, one of all runs. */
int ipro_ensemble_group(struct ipro_ensemble *ensemble, const char *const *keys, size_t count,
                        struct ipro_error *error);

#endif
