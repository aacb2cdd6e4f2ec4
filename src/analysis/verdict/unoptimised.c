/* SPDX-License-Identifier: MIT */
/* The rule `unoptimised`: much of the run is in code that was compiled with -O0. */
#include "analysis/verdict/rules.h"

#include "analysis/cost_table.h"

#include <string.h>

static const double least_share = 0.1;

static bool is_unoptimised(const struct ipro_study *study, ipro_id stack, ipro_id unused)
{
    const char *level = study->profile->functions.items[ipro_stack_function(study->profile, stack)].optimisation;
    (void)unused;
    return level && strcmp(level, "-O0") == 0;
}

/* An optimiser also inlines, hoists or drops calls such as strlen and pow. */
static bool could_shrink(const struct ipro_study *study, ipro_id stack, ipro_id unused)
{
    return study->roles[stack].role == IPRO_ROLE_PROGRAM &&
           (is_unoptimised(study, stack, unused) || is_unoptimised(study, ipro_blame_program(study, stack), unused));
}

bool ipro_judge_unoptimised(const struct ipro_study *study, struct ipro_finding *finding)
{
    const struct ipro_profile *profile = study->profile;
    struct ipro_weight own = ipro_weigh(study, is_unoptimised, 0);
    if (ipro_prominence(study, &own) < least_share)
        return false;
    finding->gain = ipro_weigh(study, could_shrink, 0).bound;
    finding->place.stack = ipro_find_culprit(study, is_unoptimised, 0, ipro_blame_program).stack;
    finding->evidence = ipro_finding_text(finding, "%s of the run is in code that was built without optimisation.",
                                          ipro_show_share(own.share).text);
    ipro_id worst = ipro_find_culprit(study, is_unoptimised, 0, ipro_blame_leaf).stack;
    finding->advice = ipro_finding_text(
        finding, "Build %s with -O2 (in CMake, -DCMAKE_BUILD_TYPE=RelWithDebInfo) before changing any code.",
        ipro_label(finding, ipro_module_name(profile, ipro_stack_function(profile, worst))));
    return true;
}
