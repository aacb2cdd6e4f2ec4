/* SPDX-License-Identifier: MIT */
#include "profile/imported.h"

#include <math.h>
#include <string.h>

bool ipro_profile_is_imported(const struct ipro_profile *profile)
{
    return ipro_profile_text(profile, IPRO_KEY_IMPORTED_FROM);
}

bool ipro_profile_stacks_are(const struct ipro_profile *profile, const char *kind)
{
    const char *text = ipro_profile_text(profile, IPRO_KEY_STACKS);
    return text && strcmp(text, kind) == 0;
}

bool ipro_metric_adds_up(const struct ipro_metric *metric)
{
    return metric->inclusive <= 0 && strcmp(metric->combine, "sum") == 0;
}

void ipro_tally_add(struct ipro_tally *tally, const struct ipro_metric *metric, double value)
{
    double known = tally->value;
    tally->value = tally->count++ == 0                   ? value
                   : strcmp(metric->combine, "sum") == 0 ? known + value
                   : strcmp(metric->combine, "min") == 0 ? fmin(known, value)
                   : strcmp(metric->combine, "max") == 0 ? fmax(known, value)
                                                         : known + (value - known) / tally->count;
}
