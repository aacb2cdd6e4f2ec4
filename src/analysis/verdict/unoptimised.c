/* SPDX-License-Identifier: MIT */
/* The rule `unoptimised`: much of the run is in code that was compiled with -O0. */
#include "analysis/verdict/rules.h"

#include "analysis/cost_table.h"
#include "base/text.h"

#include <string.h>

static const double least_share = 0.1;

static const char *level_of(const struct ipro_study *study, ipro_id stack)
{
    const char *level = study->profile->functions.items[ipro_stack_function(study->profile, stack)].optimisation;
    return level ? level : "";
}

/* "-O0?" is told from the machine code. */
static bool is_unoptimised(const struct ipro_study *study, ipro_id stack, ipro_id unused)
{
    (void)unused;
    return ipro_starts_with(level_of(study, stack), "-O0");
}

static ipro_id module_of(const struct ipro_study *study, ipro_id stack)
{
    return study->profile->functions.items[ipro_stack_function(study->profile, stack)].module;
}

/* Machine code gives away only some functions, so the bound takes in the rest of their module. */
static bool may_be_unoptimised(const struct ipro_study *study, ipro_id stack, ipro_id suspect_module)
{
    return is_unoptimised(study, stack, 0) ||
           (suspect_module && module_of(study, stack) == suspect_module && !level_of(study, stack)[0]);
}

/* An optimiser also inlines, hoists or drops calls such as strlen and pow. */
static bool could_shrink(const struct ipro_study *study, ipro_id stack, ipro_id suspect_module)
{
    return study->roles[stack].role == IPRO_ROLE_PROGRAM &&
           (may_be_unoptimised(study, stack, suspect_module) ||
            may_be_unoptimised(study, ipro_blame_program(study, stack), suspect_module));
}

bool ipro_judge_unoptimised(const struct ipro_study *study, struct ipro_finding *finding)
{
    const struct ipro_profile *profile = study->profile;
    struct ipro_weight own = ipro_weigh(study, is_unoptimised, 0);
    if (ipro_prominence(study, &own) < least_share)
        return false;
    ipro_id worst = ipro_find_culprit(study, is_unoptimised, 0, ipro_blame_leaf).stack;
    bool is_recorded = strcmp(level_of(study, worst), "-O0") == 0;
    finding->gain = ipro_bound_in_turns(study, could_shrink, is_recorded ? 0 : module_of(study, worst));
    finding->place.stack = ipro_find_culprit(study, is_unoptimised, 0, ipro_blame_program).stack;
    finding->evidence = ipro_finding_text(finding, "%s of the run is in code that %s without optimisation.",
                                          ipro_show_share(own.share).text,
                                          is_recorded ? "was built" : "keeps its variables on the stack, as if built");
    finding->advice = ipro_finding_text(
        finding, "Build %s with -O2%s (in CMake, -DCMAKE_BUILD_TYPE=RelWithDebInfo) before changing any code.",
        ipro_label(finding, ipro_module_name(profile, ipro_stack_function(profile, worst))), is_recorded ? "" : " -g");
    return true;
}
