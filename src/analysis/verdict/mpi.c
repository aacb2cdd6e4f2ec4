/* SPDX-License-Identifier: MIT */
/* The rules `mpi-imbalance`, `mpi-communication` and `mpi-tiny-messages`. Their times are measured, not sampled. */
#include "analysis/verdict/rules.h"

#include "analysis/cost_table.h"

#include <math.h>
#include <string.h>

static const double least_imbalance = 0.1, least_communication = 0.15, least_seconds = 0.01;
static const double tiny_bytes = 1024, least_tiny_share = 0.8, least_tiny_calls_per_second = 10000;

struct balance {
    double most; /* seconds outside MPI */
    double mean;
    double mean_own; /* in ipro's code, which may be part of `mean` */
    ipro_id busiest;
};

static struct balance balance_of(const struct ipro_study *study)
{
    struct balance balance = {0};
    for (size_t i = 0; i < study->processes; i++) {
        double outside = ipro_outside_mpi(&study->job.processes[i].pop);
        balance.mean += outside / (double)study->processes;
        balance.mean_own += study->loads[study->job.processes[i].location].own / (double)study->processes;
        if (outside > balance.most) {
            balance.most = outside;
            balance.busiest = study->job.processes[i].location;
        }
    }
    return balance;
}

static const struct ipro_cell *cell_of(const struct ipro_table *table, size_t row, const char *key)
{
    size_t column = 0;
    while (!table->columns[column].key || strcmp(table->columns[column].key, key) != 0)
        column++;
    return &ipro_table_row(table, row)[column];
}

static ipro_id hottest_line_of(const struct ipro_study *study, const char *name, const char *module)
{
    const struct ipro_profile *profile = study->profile;
    struct ipro_culprit worst = {0};
    for (ipro_id id = 1; id < profile->functions.count; id++) {
        const char *own_module = ipro_module_name(profile, id);
        if (strcmp(profile->functions.items[id].name, name) != 0 ||
            (module && own_module && strcmp(own_module, module) != 0))
            continue;
        struct ipro_culprit line = ipro_find_culprit(study, ipro_ends_in, id, ipro_blame_program);
        worst = line.cpu > worst.cpu ? line : worst;
    }
    return worst.stack;
}

/* The function and the region that the view `imbalance` puts first, if they explain enough of the loss. */
static void place_imbalance(const struct ipro_study *study, struct ipro_finding *finding, double loss)
{
    struct ipro_table table;
    ipro_view_imbalance(&table, study->selection, &(struct ipro_view_options){.abridged = true});
    double shortest = INFINITY;
    for (size_t row = 0; row < ipro_table_row_count(&table); row++) {
        double gain = cell_of(&table, row, "gain")->number, seconds = cell_of(&table, row, "busiest")->number;
        const char *name = ipro_intern(finding->strings, cell_of(&table, row, "name")->text);
        bool is_function = strcmp(cell_of(&table, row, "kind")->text, "function") == 0;
        if (is_function && gain > loss / 4 && !finding->place.stack)
            finding->place.stack = hottest_line_of(study, name, cell_of(&table, row, "module")->text);
        if (!is_function && gain > loss / 2 && seconds < shortest) {
            shortest = seconds;
            finding->place.region = name;
        }
    }
    ipro_table_free(&table);
}

bool ipro_judge_mpi_imbalance(const struct ipro_study *study, struct ipro_finding *finding)
{
    struct balance balance = balance_of(study);
    double loss = balance.most - balance.mean;
    /* A rank that polls seems to work for as long as ipro measures its calls. */
    finding->gain = loss / study->elapsed + fmax(balance.mean_own / study->elapsed - study->own_share, 0);
    if (study->processes < 2 || !(finding->gain >= least_imbalance) || loss < least_seconds)
        return false;
    finding->place.location = balance.busiest;
    place_imbalance(study, finding, loss);
    finding->evidence =
        ipro_finding_text(finding, "Ranks wait for the busiest: it works for %s, and the mean of %zu ranks for %s.",
                          ipro_show_seconds(balance.most).text, study->processes, ipro_show_seconds(balance.mean).text);
    finding->advice = "Move work from this rank to the others; --view imbalance lists what it does more of.";
    return true;
}

/* The time that every rank spends in MPI. What some spend beyond it is imbalance. */
static double common_mpi_seconds(const struct ipro_study *study)
{
    double seconds = study->whole.min_mpi_normd_proc;
    return study->processes >= 2 && seconds >= least_seconds && seconds >= least_communication * study->elapsed
               ? seconds
               : 0;
}

static double mpi_seconds_in(const struct ipro_pop_region *region)
{
    return ipro_pop_of_processes(region->processes, region->process_count, IPRO_HYBRID_V2).min_mpi_normd_proc;
}

struct traffic {
    double calls; /* that carry data */
    double tiny_calls;
    ipro_id tiniest; /* the stack of the call with the most tiny ones */
};

static struct traffic traffic_of(const struct ipro_study *study)
{
    const struct ipro_profile *profile = study->profile;
    ipro_id bytes = ipro_profile_find_metric(profile, IPRO_METRIC_MPI_BYTES);
    double *tiny = ipro_alloc(profile->stacks.count, sizeof *tiny), most = 0;
    struct traffic traffic = {0};
    for (size_t id = 1; id < profile->distributions.count; id++) {
        const struct ipro_bucket *bucket = &profile->distributions.items[id];
        ipro_id stack = profile->contexts.items[bucket->context].stack;
        if (bucket->metric != bytes || !(bucket->high > 0))
            continue;
        traffic.calls += bucket->count;
        if (bucket->high >= tiny_bytes)
            continue;
        traffic.tiny_calls += bucket->count;
        traffic.tiniest = (tiny[stack] += bucket->count) > most ? stack : traffic.tiniest;
        most = fmax(most, tiny[stack]);
    }
    free(tiny);
    return traffic;
}

static bool is_mostly_tiny(const struct ipro_study *study, const struct traffic *traffic)
{
    return traffic->tiny_calls >= least_tiny_share * traffic->calls &&
           traffic->tiny_calls >= least_tiny_calls_per_second * (double)study->processes * study->whole.elapsed_time;
}

bool ipro_judge_tiny_messages(const struct ipro_study *study, struct ipro_finding *finding)
{
    double seconds = common_mpi_seconds(study);
    struct traffic traffic = traffic_of(study);
    if (seconds == 0 || !is_mostly_tiny(study, &traffic))
        return false;
    /* Sending costs each rank time of its own, so with fewer calls the busiest may be another. Measuring them goes too.
     */
    struct balance balance = balance_of(study);
    finding->gain = (study->whole.elapsed_time - balance.mean) / study->elapsed +
                    fmax(study->own_share, balance.mean_own / study->elapsed);
    finding->place = (struct ipro_place){.stack = study->profile->stacks.items[traffic.tiniest].parent,
                                         .region = ipro_region_behind(study, mpi_seconds_in)};
    finding->evidence = ipro_finding_text(
        finding, "Many tiny messages: %s calls carry under 1 kB each, and every rank is in MPI for %s of the run.",
        ipro_show_amount(traffic.tiny_calls).text, ipro_show_share(seconds / study->elapsed).text);
    finding->advice = ipro_finding_text(finding, "Gather the data of many calls of %s in a buffer, and pass it in one.",
                                        ipro_stack_label(study, finding, traffic.tiniest));
    return true;
}

/* On the rank that waits least, since the others' longest call may be their wait for it. */
static ipro_id longest_call(const struct ipro_study *study, double *share)
{
    const struct ipro_profile *profile = study->profile;
    ipro_id metric = ipro_profile_find_metric(profile, IPRO_METRIC_MPI_TIME), busiest = balance_of(study).busiest;
    double *seconds = ipro_alloc(profile->stacks.count, sizeof *seconds), all = 0;
    ipro_id longest = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        ipro_id stack = profile->contexts.items[value->context].stack;
        if (value->metric != metric || ipro_location_process(profile, value->location) != busiest)
            continue;
        all += value->value;
        longest = (seconds[stack] += value->value) > seconds[longest] ? stack : longest;
    }
    *share = seconds[longest] / all;
    free(seconds);
    return longest;
}

bool ipro_judge_communication(const struct ipro_study *study, struct ipro_finding *finding)
{
    double seconds = common_mpi_seconds(study), share;
    struct traffic traffic = traffic_of(study);
    if (seconds == 0 || is_mostly_tiny(study, &traffic))
        return false;
    ipro_id call = longest_call(study, &share);
    finding->gain = seconds / study->elapsed;
    finding->place = (struct ipro_place){.stack = study->profile->stacks.items[call].parent,
                                         .region = ipro_region_behind(study, mpi_seconds_in)};
    const char *detail = call ? ipro_finding_text(finding, ", %s of that in %s here", ipro_show_share(share).text,
                                                  ipro_stack_label(study, finding, call))
                              : "";
    finding->evidence = ipro_finding_text(finding, "Even the busiest rank is in MPI for %s of the run%s.",
                                          ipro_show_share(finding->gain).text, detail);
    finding->advice =
        "Overlap this call with work, by its nonblocking form, or exchange less. Ranks that take turns at "
        "being late look the same.";
    return true;
}
