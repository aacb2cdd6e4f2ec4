/* SPDX-License-Identifier: MIT */
/* How a profile holds counted calls: as edges from caller to callee, whose source is the thread that made them. */
#ifndef IPRO_PROFILE_CALLS_H
#define IPRO_PROFILE_CALLS_H

#include "profile/profile.h"

#define IPRO_KEY_CALLS "calls"                     /* there when the run was to count them */
#define IPRO_KEY_TIMED_CALL_COST "timed_call_cost" /* in seconds, measured during the run */
#define IPRO_KEY_COUNTED_CALL_COST "counted_call_cost"

/* Times are wall seconds, of the timed calls alone. */
struct ipro_call_figures {
    double calls;
    double timed_calls;
    double throttled_calls;  /* with -pg, calls are neither timed nor throttled */
    double unfinished_calls; /* open when their process ended unseen */
    double self;
    double total; /* a recursive call adds none */
};

struct ipro_arc {
    ipro_id callee;
    ipro_id caller; /* key; 0 for none */
    struct ipro_call_figures figures;
};

typedef IPRO_SET(struct ipro_arc) ipro_arcs;

void ipro_call_figures_store(struct ipro_profile *profile, ipro_id caller, ipro_id callee, ipro_id location,
                             const struct ipro_call_figures *figures);
/* Summed over locations; without `by_caller`, over callers too. The caller frees the set. */
ipro_arcs ipro_call_figures_load(const struct ipro_profile *profile, bool by_caller);

/* Whether counting a function that takes `total` seconds in all costs more than it tells. */
bool ipro_calls_are_tiny(const struct ipro_call_figures *figures, double total);

struct ipro_excluded_function {
    ipro_id function;
    char *pattern; /* NULL if every one would also match a function that is to be kept */
};

typedef IPRO_VECTOR(struct ipro_excluded_function) ipro_call_filter;

/* The tiny functions that were built with -finstrument-functions, each with the text by which GCC's option
 * -finstrument-functions-exclude-function-list finds it. `functions` is summed over callers. */
ipro_call_filter ipro_call_filter_propose(const struct ipro_profile *profile, const ipro_arcs *functions);
void ipro_call_filter_free(ipro_call_filter *filter);

#endif
