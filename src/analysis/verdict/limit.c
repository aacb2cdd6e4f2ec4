/* SPDX-License-Identifier: MIT */
/* The rule `machine-limit`: how near a region with known work comes to what the machine can do. */
#include "analysis/verdict/rules.h"

#include "analysis/placing.h"

#include <math.h>
#include <string.h>

static const double least_share_of_run = 0.1, near_the_limit = 0.7;

static const char *advise(const struct ipro_placing *placing)
{
    bool computes = strcmp(placing->limit, "compute") == 0;
    if (placing->share > 1 || placing->outruns_its_level)
        return "That is more than its data's size allows: it reuses data, or declares too much work, or the machine "
               "was "
               "busy when ipro roofline measured it.";
    if (placing->share >= near_the_limit)
        return computes ? "Tuning can win little: do fewer operations, or use more cores."
                        : "Unless a visit reuses its data, tuning can win little: move fewer bytes, by fusing loops, "
                          "blocking, or smaller types.";
    return computes ? "See that its loops use vectors and FMA (-O3 -march=native), and have no long chain of results."
                    : "Walk its arrays in order, in loops that use vectors. For large arrays that are only written, "
                      "try non-temporal stores.";
}

/* Such as one that declares the bytes of a file. */
static bool mostly_waits(const struct ipro_study *study, const struct ipro_placing *placing)
{
    return !ipro_profile_text(study->profile, IPRO_KEY_RECORDED_BY) &&
           placing->cpu_seconds * study->stretch < placing->seconds / 4;
}

bool ipro_judge_machine_limit(const struct ipro_study *study, struct ipro_finding *finding)
{
    ipro_placings placings = ipro_place_regions(study->selection);
    struct ipro_placing longest = {0};
    for (size_t index = 0; index < placings.count; index++) {
        const struct ipro_placing *placing = &placings.items[index];
        if (placing->has_own_work && !mostly_waits(study, placing) && placing->share <= IPRO_PLAUSIBLE_SHARE &&
            placing->seconds > longest.seconds)
            longest = *placing;
    }
    free(placings.items);
    double share_of_run = longest.seconds / study->elapsed;
    if (!longest.limit || !(share_of_run >= least_share_of_run))
        return false;
    bool computes = strcmp(longest.limit, "compute") == 0;
    const char *rate = computes
                           ? ipro_finding_text(finding, "%.3g GFLOP/s", longest.flops / longest.seconds / 1e9)
                           : ipro_finding_text(finding, "%s/s", ipro_show_bytes(longest.bytes / longest.seconds).text);
    finding->gain = longest.share <= 1 ? fmin(share_of_run, 1) * (1 - longest.share) : NAN;
    finding->no_gain = longest.share <= 1 ? NULL : "it seems to be beyond the limit";
    finding->place.region = longest.name;
    finding->evidence =
        ipro_finding_text(finding, "The region %s runs at %s of the %s limit (%s on %s), and takes %s of the run.",
                          ipro_label(finding, longest.name), ipro_show_share(longest.share).text, longest.limit, rate,
                          ipro_show_counted(longest.threads * longest.nodes, "thread", "threads").text,
                          ipro_show_share(fmin(share_of_run, 1)).text);
    finding->advice = advise(&longest);
    return true;
}
