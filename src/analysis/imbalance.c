/* SPDX-License-Identifier: MIT */
/* The view `imbalance`: where the busiest rank, or in one process the busiest thread, spends longer than the mean.
 * Time in MPI and in barriers is left out, since that is where the others wait for it. */
#include "analysis/cost_table.h"
#include "base/units.h"
#include "profile/pop.h"
#include "profile/regions.h"

#include <math.h>

static const double least_share_of_a_worker = 0.01;

struct item {
    const char *name;
    ipro_id function; /* key; 0 for a region */
    double sum;
    double of_busiest;
};

struct study {
    const struct ipro_profile *profile;
    bool is_of_ranks;
    double *threads; /* by location: those of a unit, or 0 for one that takes no part */
    double unit_count;
    ipro_id busiest;
    double elapsed;
    IPRO_SET(struct item) items;
};

static void add(struct study *study, const char *name, ipro_id function, ipro_id unit, double seconds)
{
    if (study->threads[unit] == 0)
        return;
    ipro_id id = IPRO_SET_ADD(study->items, .name = name, .function = function);
    struct item *item = &study->items.items[id];
    item->sum += seconds;
    item->of_busiest += unit == study->busiest ? seconds : 0;
}

/* +1 for CPU time, -1 for the part of it that was spent waiting. */
static double *signs_of_busy_time(const struct ipro_profile *profile)
{
    double *signs = ipro_alloc(profile->metrics.count, sizeof *signs);
    signs[ipro_profile_find_metric(profile, IPRO_METRIC_CPU_TIME)] = 1;
    signs[ipro_profile_find_metric(profile, IPRO_METRIC_WAITING_CPU_TIME)] = -1;
    return signs;
}

struct share {
    ipro_id function;
    ipro_id location; /* key */
    double sum;
    double longest; /* of a rank's threads */
};

typedef IPRO_SET(struct share) share_set;

/* A rank is in a function for as long as the thread that is longest in it, which is also right for serial code. Threads
 * that come and go each have only a part of that, so the mean over the team is the least it can be. */
static void add_threaded_ranks(struct study *study, const share_set *of_threads)
{
    const struct ipro_profile *profile = study->profile;
    share_set of_ranks;
    IPRO_SET_INIT(of_ranks, location);
    for (const struct share *share = of_threads->items + 1; share < of_threads->items + of_threads->count; share++) {
        ipro_id id = IPRO_SET_ADD(of_ranks, .function = share->function,
                                  .location = ipro_location_process(profile, share->location));
        of_ranks.items[id].sum += share->sum;
        of_ranks.items[id].longest = fmax(of_ranks.items[id].longest, share->sum);
    }
    for (const struct share *share = of_ranks.items + 1; share < of_ranks.items + of_ranks.count; share++)
        add(study, profile->functions.items[share->function].name, share->function, share->location,
            fmax(share->longest, share->sum / study->threads[share->location]));
    ipro_set_free(&of_ranks.set);
}

static void add_functions(struct study *study)
{
    const struct ipro_profile *profile = study->profile;
    double *signs = signs_of_busy_time(profile);
    share_set of_threads;
    IPRO_SET_INIT(of_threads, location);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        ipro_id function = ipro_stack_function(profile, profile->contexts.items[value->context].stack);
        if (signs[value->metric] == 0 || !function || ipro_function_is_mark(profile, function, IPRO_MARK_UNSAMPLED))
            continue;
        ipro_id unit = study->is_of_ranks ? ipro_location_process(profile, value->location) : value->location;
        if (study->threads[unit] > 1) {
            ipro_id id = IPRO_SET_ADD(of_threads, .function = function, .location = value->location);
            of_threads.items[id].sum += signs[value->metric] * value->value;
        } else {
            add(study, profile->functions.items[function].name, function, unit, signs[value->metric] * value->value);
        }
    }
    add_threaded_ranks(study, &of_threads);
    ipro_set_free(&of_threads.set);
    free(signs);
}

static void study_ranks(struct study *study, const struct ipro_pop_job *job)
{
    double most = -1;
    for (const struct ipro_pop_process *rank = job->processes;
         rank < job->processes + job->regions.items[0].process_count; rank++) {
        double outside_mpi =
            rank->pop.elapsed_time - (rank->pop.mpi_time + rank->pop.mpi_worker_idle_time) / rank->pop.num_cpus;
        study->threads[rank->location] = rank->pop.num_cpus;
        study->unit_count++;
        study->busiest = outside_mpi > most ? rank->location : study->busiest;
        most = fmax(most, outside_mpi);
    }
    for (const struct ipro_pop_region *region = job->regions.items + 1;
         region < job->regions.items + job->regions.count; region++)
        for (const struct ipro_pop_process *rank = region->processes; rank < region->processes + region->process_count;
             rank++)
            add(study, region->name, 0, rank->location,
                rank->pop.elapsed_time - (rank->pop.mpi_time + rank->pop.mpi_worker_idle_time) / rank->pop.num_cpus);
}

/* What a thread waited inside a region is taken from it and from each one around it. */
static void add_regions_of_threads(struct study *study)
{
    const struct ipro_profile *profile = study->profile;
    ipro_region_places places = ipro_region_figures_load(profile);
    ipro_id mpi = ipro_profile_find_metric(profile, IPRO_METRIC_MPI_TIME),
            barriers = ipro_profile_find_metric(profile, IPRO_METRIC_BARRIER_TIME);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        ipro_id region =
            value->metric == mpi || value->metric == barriers ? profile->contexts.items[value->context].region : 0;
        for (; region; region = profile->regions.items[region].parent)
            places.items[IPRO_SET_FIND(places, .region = region, .location = value->location)].figures.total -=
                value->value;
    }
    double *threads = ipro_alloc(profile->regions.count, sizeof *threads);
    for (size_t id = 1; id < places.count; id++)
        threads[places.items[id].region] += study->threads[places.items[id].location];
    for (const struct ipro_located_figures *place = places.items + 1; place < places.items + places.count; place++)
        if (threads[place->region] > 1) /* otherwise it may hold a whole team's work */
            add(study, profile->regions.items[place->region].name, 0, place->location, fmax(place->figures.total, 0));
    free(threads);
    ipro_set_free(&places.set);
}

static void study_threads(struct study *study, double team_size)
{
    const struct ipro_profile *profile = study->profile;
    double *busy = ipro_alloc(profile->locations.count, sizeof *busy), *signs = signs_of_busy_time(profile);
    for (size_t i = 0; i < profile->values.count; i++)
        busy[profile->values.items[i].location] +=
            signs[profile->values.items[i].metric] * profile->values.items[i].value;
    for (ipro_id id = 1; id < profile->locations.count; id++)
        if (ipro_location_is(profile, id, "thread") && (!study->busiest || busy[id] > busy[study->busiest]))
            study->busiest = id;
    for (ipro_id id = 1; study->busiest && id < profile->locations.count; id++) {
        study->threads[id] = ipro_location_is(profile, id, "thread") &&
                             profile->locations.items[id].parent == profile->locations.items[study->busiest].parent;
        study->unit_count += study->threads[id] > 0 && busy[id] > least_share_of_a_worker * busy[study->busiest];
    }
    study->unit_count = team_size > 1 ? team_size : study->unit_count;
    add_regions_of_threads(study);
    free(signs);
    free(busy);
}

static int greatest_gain_first(const void *left_item, const void *right_item, void *context)
{
    const struct item *left = left_item, *right = right_item;
    double units = *(const double *)context;
    return IPRO_COMPARE(right->of_busiest - right->sum / units, left->of_busiest - left->sum / units);
}

static size_t add_rows(struct ipro_table *table, struct study *study, size_t limit)
{
    size_t count = 0;
    ipro_sort(study->items.items + 1, study->items.count - 1, sizeof *study->items.items, greatest_gain_first,
              &study->unit_count);
    for (const struct item *item = study->items.items + 1; item < study->items.items + study->items.count; item++) {
        double mean = item->sum / study->unit_count, gain = item->of_busiest - mean;
        if (gain > 1e-9 && count++ < limit)
            ipro_table_add_row(
                table, (struct ipro_cell[]){ipro_number(gain), ipro_number(gain / study->elapsed),
                                            ipro_number(item->of_busiest), ipro_number(mean),
                                            ipro_text(item->function ? "function" : "region"), ipro_text(item->name),
                                            ipro_text(ipro_module_name(study->profile, item->function))});
    }
    return count;
}

void ipro_view_imbalance(struct ipro_table *table, const struct ipro_selection *selection,
                         const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"gain", "Would save", IPRO_COLUMN_SECONDS}, {"gain_share", "Of the run", IPRO_COLUMN_SHARE},
        {"busiest", "Busiest", IPRO_COLUMN_SECONDS}, {"mean", "Mean", IPRO_COLUMN_SECONDS},
        {"kind", "Kind", IPRO_COLUMN_TEXT},          {"name", "Name", IPRO_COLUMN_FUNCTION},
        {"module", "Module", IPRO_COLUMN_TEXT},
    };
    const struct ipro_profile *profile = selection->profile;
    struct ipro_pop_job job = ipro_pop_load(profile);
    size_t processes = job.regions.count > 0 ? job.regions.items[0].process_count : 0;
    struct ipro_pop whole = ipro_pop_of_processes(job.processes, processes, IPRO_HYBRID_V2);
    struct study study = {.profile = profile,
                          .is_of_ranks = processes > 1,
                          .threads = ipro_alloc(profile->locations.count, sizeof(double)),
                          .elapsed = processes > 0 ? whole.elapsed_time : ipro_profile_number(profile, "wall_time")};
    IPRO_SET_INIT(study.items, function);
    if (study.is_of_ranks)
        study_ranks(&study, &job);
    else
        study_threads(&study, whole.num_cpus);
    add_functions(&study);

    ipro_table_init(table, "imbalance", columns, IPRO_COUNT_OF(columns));
    const char *unit = study.is_of_ranks ? "rank" : "thread";
    const struct ipro_location *busiest = &profile->locations.items[study.busiest];
    int64_t number = study.unit_count < 2 ? IPRO_UNKNOWN : study.is_of_ranks ? busiest->rank : busiest->number;
    ipro_table_add_meta(table, "unit", ipro_text(unit));
    ipro_table_add_meta(table, "units", ipro_number(study.unit_count));
    ipro_table_add_meta(table, "busiest", ipro_known_integer(number, "there is only one"));
    if (study.unit_count >= 2) {
        ipro_table_lead(table, "Where %s %jd, the busiest of %.0f, spends longer than the mean", unit, (intmax_t)number,
                        study.unit_count);
        ipro_note_rows_left_out(table, add_rows(table, &study, ipro_row_limit(options, IPRO_USUAL_ROWS / 2)));
        ipro_table_note(
            table, "A function's time is its own sampled CPU time, and a region's is wall time with all inside it.");
        if (study.is_of_ranks && whole.num_cpus > study.unit_count)
            ipro_table_note(table, "This compares ranks; --rank %jd compares that one's threads.", (intmax_t)number);
    } else {
        ipro_table_note(table, "There is nothing to compare: %s.",
                        selection->is_imported
                            ? "for an imported file, the views processes and threads show how the work is spread"
                            : "the work was on one thread, with no MPI or OpenMP");
    }
    ipro_add_closing_notes(table, selection, 0, 0);
    ipro_set_free(&study.items.set);
    free(study.threads);
    ipro_pop_job_free(&job);
}
