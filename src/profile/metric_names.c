/* SPDX-License-Identifier: MIT */
#include "profile/metric_names.h"

#include <string.h>

static const char self_suffix[] = " (exc)", total_suffix[] = " (inc)";

enum ipro_side ipro_side_named(const char *typed)
{
    return ipro_ends_with(typed, self_suffix)    ? IPRO_SELF_SIDE
           : ipro_ends_with(typed, total_suffix) ? IPRO_TOTAL_SIDE
                                                 : IPRO_EITHER_SIDE;
}

size_t ipro_length_without_side(const char *typed)
{
    return strlen(typed) - (ipro_side_named(typed) == IPRO_EITHER_SIDE ? 0 : strlen(self_suffix));
}

bool ipro_name_means_total(const char *typed, bool is_inclusive)
{
    enum ipro_side side = ipro_side_named(typed);
    return side == IPRO_EITHER_SIDE ? is_inclusive && strcmp(typed, "time") != 0 : side == IPRO_TOTAL_SIDE;
}

bool ipro_metric_came_inclusive(const struct ipro_metric *metric)
{
    return metric->inclusive > 0 || strstr(metric->name, "inclusive") || strstr(metric->name, "(inc)") ||
           strcmp(metric->name, "Total time") == 0;
}

static bool is_time(const struct ipro_profile *profile, ipro_id id)
{
    const char *unit = profile->metrics.items[id].unit;
    return id && (strcmp(unit, "s") == 0 || strcmp(unit, "ns") == 0);
}

ipro_id ipro_metric_called(const struct ipro_profile *profile, const char *typed, ipro_id shown)
{
    static const char *const hatchets[][2] = {{"time", "sum#time.duration"},
                                              {"time", "sum#avg#sum#time.duration"},
                                              {"time (inc)", "inclusive#sum#time.duration"},
                                              {"time (inc)", "sum#avg#inclusive#sum#time.duration"}};
    ipro_id found = ipro_profile_find_metric(profile, typed), first = profile->metrics.count > 1;
    for (ipro_id id = 1; !found && id < profile->metrics.count; id++)
        found = profile->metrics.items[id].alias && strcmp(profile->metrics.items[id].alias, typed) == 0 ? id : 0;
    for (size_t i = 0; !found && i < IPRO_COUNT_OF(hatchets); i++)
        found = strcmp(typed, hatchets[i][0]) == 0 ? ipro_profile_find_metric(profile, hatchets[i][1]) : 0;
    if (found || strcmp(typed, "time") != 0)
        return found;
    return is_time(profile, shown) ? shown : is_time(profile, first) ? first : 0;
}

ipro_id ipro_metric_called_with_side(const struct ipro_profile *profile, const char *typed, ipro_id shown)
{
    ipro_id found = ipro_metric_called(profile, typed, shown);
    if (found || ipro_side_named(typed) == IPRO_EITHER_SIDE)
        return found;
    char *name = ipro_format("%.*s", (int)ipro_length_without_side(typed), typed);
    found = ipro_metric_called(profile, name, shown);
    free(name);
    return found;
}

void ipro_guess_metric(struct ipro_guess *guess, const struct ipro_profile *profile)
{
    for (ipro_id id = 1; id < profile->metrics.count; id++) {
        ipro_guess_consider(guess, profile->metrics.items[id].name);
        if (profile->metrics.items[id].alias)
            ipro_guess_consider(guess, profile->metrics.items[id].alias);
    }
    if (ipro_metric_called(profile, "time", 0)) {
        ipro_guess_consider(guess, "time");
        ipro_guess_consider(guess, "time (inc)");
    }
}
