/* SPDX-License-Identifier: MIT */
/* The names by which a user may call a metric: its own, Caliper's alias, and those that Hatchet gives it. */
#ifndef IPRO_PROFILE_METRIC_NAMES_H
#define IPRO_PROFILE_METRIC_NAMES_H

#include "base/text.h"
#include "profile/profile.h"

enum ipro_side {
    IPRO_EITHER_SIDE,
    IPRO_SELF_SIDE,  /* "NAME (exc)" */
    IPRO_TOTAL_SIDE, /* "NAME (inc)" */
};

enum ipro_side ipro_side_named(const char *typed);
/* The length of NAME. */
size_t ipro_length_without_side(const char *typed);
/* Whether a query means the total by it. `is_inclusive` is said of the metric. */
bool ipro_name_means_total(const char *typed, bool is_inclusive);
/* Whether its file gave totals, even if the profile holds them as selves. */
bool ipro_metric_came_inclusive(const struct ipro_metric *metric);

/* 0 if there is none. Where the file has no "time", that is `shown` if it is a time, and else the main metric. */
ipro_id ipro_metric_called(const struct ipro_profile *profile, const char *typed, ipro_id shown);
/* The same for a name that may end in a side. */
ipro_id ipro_metric_called_with_side(const struct ipro_profile *profile, const char *typed, ipro_id shown);
/* Offers every name and alias. */
void ipro_guess_metric(struct ipro_guess *guess, const struct ipro_profile *profile);

#endif
