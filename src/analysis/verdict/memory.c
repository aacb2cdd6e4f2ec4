/* SPDX-License-Identifier: MIT */
/* The rules `allocator-churn` and `leaks`. */
#include "analysis/verdict/rules.h"

#include "analysis/heap_paths.h"

static const double least_allocator_share = 0.1;
static const double with_the_calls = 1.1; /* the program's own code for making them goes too */

bool ipro_judge_churn(const struct ipro_study *study, struct ipro_finding *finding)
{
    struct ipro_weight weight = ipro_weigh_role(study, IPRO_ROLE_ALLOCATOR);
    if (ipro_prominence(study, &weight) < least_allocator_share)
        return false;
    static const enum ipro_heap_figure ranking[] = {IPRO_ALLOCATIONS, IPRO_HEAP_FIGURES};
    struct ipro_heap_paths paths;
    ipro_heap_paths_find(&paths, study->profile, ranking);
    char *text = ipro_format("Allocating and freeing memory takes %s of the run", ipro_show_share(weight.share).text);
    const double *totals = paths.totals.of;
    if (paths.rows.count > 0) {
        ipro_append(&text, ": ", "%s%s allocations, %s of them here",
                    ipro_heap_is_sampled(study->profile) ? "about " : "",
                    ipro_show_amount(totals[IPRO_ALLOCATIONS]).text,
                    ipro_show_share(paths.rows.items[0].figures.of[IPRO_ALLOCATIONS] / totals[IPRO_ALLOCATIONS]).text);
        finding->place.stack = ipro_programs_frame(study->profile, paths.rows.items[0].stack);
    } else {
        finding->place.stack = ipro_find_culprit(study, ipro_has_role, IPRO_ROLE_ALLOCATOR, ipro_blame_program).stack;
    }
    finding->gain = weight.bound * with_the_calls;
    finding->evidence = ipro_finding_text(finding, "%s.", text);
    finding->advice = ipro_finding_text(finding, "Allocate once outside the loop and reuse the memory; %s.",
                                        paths.rows.count > 0 ? "--view churn lists the other places"
                                                             : "ipro run --heap counts who allocates most often");
    free(text);
    free(paths.rows.items);
    return true;
}

bool ipro_judge_leaks(const struct ipro_study *study, struct ipro_finding *finding)
{
    static const enum ipro_heap_figure ranking[] = {IPRO_DEFINITE_BYTES, IPRO_DEFINITE_BLOCKS, IPRO_LEAKED_BYTES,
                                                    IPRO_HEAP_FIGURES};
    struct ipro_heap_paths paths;
    ipro_heap_paths_find(&paths, study->profile, ranking);
    const double *totals = paths.totals.of;
    bool has_leaks = paths.rows.count > 0;
    if (has_leaks) {
        finding->no_gain = "a leak costs memory, and no time that could be measured";
        finding->place.stack = ipro_programs_frame(study->profile, paths.rows.items[0].stack);
        finding->evidence = ipro_finding_text(
            finding, "%s in %s leaked, %s of it allocated here.", ipro_show_bytes(totals[IPRO_LEAKED_BYTES]).text,
            ipro_show_counted(totals[IPRO_DEFINITE_BLOCKS] + totals[IPRO_INDIRECT_BLOCKS], "block", "blocks").text,
            ipro_show_bytes(paths.rows.items[0].figures.of[IPRO_LEAKED_BYTES]).text);
        finding->advice = "Free these blocks before the last pointer to them goes; --view leaks lists every place.";
    }
    free(paths.rows.items);
    return has_leaks;
}
