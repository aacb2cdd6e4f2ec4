/* SPDX-License-Identifier: MIT */
/* TALP's JSON. Only its base metrics are taken; the efficiencies are worked out anew. */
#include "formats/read/json.h"
#include "formats/read/readers.h"

#include "profile/pop.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

bool ipro_talp_sniff(const struct ipro_input *input)
{
    return ipro_json_has_key(input, "dlbVersion\"") || ipro_json_has_key(input, "usefulTime\"");
}

static double field_in(const json_t *region, const struct ipro_pop_field *field)
{
    char key[64], *to = key;
    for (const char *name = field->name; *name; name++)
        *to++ = (char)(*name == '_' ? toupper((unsigned char)*++name) : *name);
    *to = '\0';
    return ipro_json_member_number(region, key) / (field->unit == IPRO_POP_SECONDS ? 1e9 : 1);
}

/* Version 3.5 has the busiest rank's and node's useful times instead. */
static void derive_least_mpi(struct ipro_pop *pop, const json_t *region)
{
    double node_share =
        ipro_json_member_number(region, "maxUsefulNormdNode") / ipro_json_member_number(region, "maxUsefulNormdProc");
    double mean = (pop->mpi_time + pop->mpi_worker_idle_time) / pop->num_cpus;
    if (isnan(pop->min_mpi_normd_proc))
        pop->min_mpi_normd_proc = ipro_json_member_number(region, "mpiNormdOfMaxUseful") / 1e9;
    if (isnan(pop->min_mpi_normd_node) && isfinite(node_share))
        pop->min_mpi_normd_node =
            fmin(mean, pop->elapsed_time - (pop->elapsed_time - pop->min_mpi_normd_proc) * node_share);
}

static struct ipro_pop pop_of(const json_t *region)
{
    struct ipro_pop pop = ipro_pop_empty();
    double gpus = ipro_json_member_number(region, "numGpus");
    for (const struct ipro_pop_field *field = ipro_pop_fields; field->name; field++) {
        double value = field_in(region, field);
        bool is_measured = field->needs == IPRO_POP_GPU        ? gpus > 0 && value >= 0
                           : field->needs == IPRO_POP_COUNTERS ? value > 0
                                                               : value >= 0;
        if (is_measured && field->unit != IPRO_POP_EFFICIENCY)
            *ipro_pop_field_of(&pop, field) = value;
    }
    derive_least_mpi(&pop, region);
    if (pop.num_cpus == pop.num_mpi_ranks && isnan(pop.max_useful_time)) {
        pop.max_useful_time = pop.elapsed_time - pop.min_mpi_normd_proc;
        pop.max_node_useful_time = (pop.elapsed_time - pop.min_mpi_normd_node) * pop.num_cpus / pop.num_nodes;
    }
    return pop;
}

static int read_region(struct ipro_input *input, const char *name, const json_t *region)
{
    static const char *const times[] = {"elapsedTime", "usefulTime", "mpiTime"};
    struct ipro_profile *profile = input->profile;
    struct ipro_pop pop = pop_of(region);
    if (isnan(pop.elapsed_time) || isnan(ipro_json_member_number(region, "usefulTime")) || !(pop.num_cpus > 0))
        return ipro_bad_json(input, "the region '%.100s' lacks elapsedTime, usefulTime or numCpus", name);
    ipro_id stack = ipro_add_child(profile, 0, name);
    for (size_t i = 0; i < IPRO_COUNT_OF(times); i++)
        ipro_add_value(profile, stack, ipro_only_process(profile),
                       ipro_add_figure_metric(profile, times[i], "s", "max"),
                       ipro_json_member_number(region, times[i]) / 1e9);
    ipro_pop_store_whole(profile, name, &pop);
    ipro_pop_evaluate(&pop, IPRO_HYBRID_V2);
    double stored = ipro_json_member_number(region, "parallelEfficiency");
    if (strcmp(name, IPRO_GLOBAL_REGION) == 0 && fabs(stored - pop.parallel_efficiency) > 0.015)
        ipro_profile_note(profile, "imported", "The file gives a parallel efficiency of %.2f, but its times give %.2f.",
                          stored, pop.parallel_efficiency);
    return 0;
}

static int read_root(struct ipro_input *input, json_t *root)
{
    json_t *regions = json_object_get(root, "Application"), *region;
    const char *name;
    if (json_object_size(regions) == 0)
        return ipro_refuse(input->error, "run TALP with --talp-summary=pop-metrics",
                           "%s has no regions under 'Application'", input->path);
    ipro_json_set_facts(input->profile, root);
    ipro_json_set_facts(input->profile, json_object_get(root, "resources"));
    ipro_json_set_facts(input->profile, json_object_get(root, "metadata"));
    ipro_profile_set_text(input->profile, IPRO_KEY_USUAL_VIEW, "pop");
    json_object_foreach(regions, name, region)
    {
        bool is_whole = !json_object_get(regions, IPRO_GLOBAL_REGION) &&
                        (strcmp(name, "Application") == 0 || strcmp(name, "MPI Execution") == 0);
        int result = read_region(input, is_whole ? IPRO_GLOBAL_REGION : name, region);
        if (result != 0)
            return result;
    }
    return 0;
}

int ipro_talp_read(struct ipro_input *input)
{
    return ipro_json_read(input, read_root);
}
