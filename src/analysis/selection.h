/* SPDX-License-Identifier: MIT */
/* The part of a profile that a report is about: one metric, in some processes, threads and functions. */
#ifndef IPRO_ANALYSIS_SELECTION_H
#define IPRO_ANALYSIS_SELECTION_H

#include "base/error.h"
#include "profile/call_tree.h"

/* Each may be NULL. A pattern is found anywhere in a name, as plain text or as an extended regular expression. */
struct ipro_filter {
    const char *metric;
    const char *function; /* keeps the stacks that pass through one that matches */
    const char *process;  /* a pid, or a pattern for the command */
    const char *thread;   /* a thread id, or a pattern for the name */
    const char *region;   /* keeps what lies in one that matches */
    const char *include;  /* these two only choose the rows of views of regions */
    const char *exclude;
    bool has_rank;
    long rank;
    bool by_region; /* puts regions above the stacks */
};

/* Whether it may leave any cost out. */
bool ipro_filter_narrows(const struct ipro_filter *filter);

struct ipro_selection {
    const struct ipro_profile *profile;
    struct ipro_filter filter;
    ipro_id metric;
    /* Of the chosen processes, threads and regions, whatever the function: shares are shares of this. */
    struct ipro_cost whole;
    double complete_stacks; /* NAN without samples */
    double unsampled;       /* the part of the whole that is in no stack */
    bool has_samples;       /* before any filter */
    bool is_imported;
    bool *region_is_shown;
    bool *function_matches;
    bool *location_matches;
};

/* Takes what the filter excludes out of `profile`. */
int ipro_select(struct ipro_selection *selection, struct ipro_profile *profile, const struct ipro_filter *filter,
                struct ipro_error *error);
/* For a region that is known by its name alone. */
bool ipro_selection_shows_name(const struct ipro_selection *selection, const char *region);
void ipro_selection_free(struct ipro_selection *selection);

#endif
