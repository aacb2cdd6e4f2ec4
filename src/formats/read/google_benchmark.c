/* SPDX-License-Identifier: MIT */
/* Google Benchmark's JSON. A benchmark's figures are the means of its repetitions, for one iteration. */
#include "formats/read/json.h"
#include "formats/read/readers.h"

#include <math.h>
#include <string.h>

bool ipro_google_benchmark_sniff(const struct ipro_input *input)
{
    return ipro_json_has_key(input, "benchmarks\"") || ipro_json_has_key(input, "mhz_per_cpu\"");
}

static bool is_figure(const char *key)
{
    static const char *const others[] = {"family_index", "per_family_instance_index", "repetitions", "repetition_index",
                                         "threads"};
    for (size_t i = 0; i < IPRO_COUNT_OF(others); i++)
        if (strcmp(key, others[i]) == 0)
            return false;
    return true;
}

static int add_entry(struct ipro_input *input, ipro_tallies *tallies, json_t *entry, ipro_id stack, bool is_repetition)
{
    struct ipro_profile *profile = input->profile;
    const char *key, *unit_name = ipro_json_member_text(entry, "time_unit");
    struct ipro_unit unit = ipro_unit_named(unit_name ? unit_name : "ns");
    ipro_id process = ipro_only_process(profile);
    json_t *value;
    if (strcmp(unit.name, "s") != 0)
        return ipro_bad_json(input, "'%.30s' is no unit of time", unit_name);
    json_object_foreach(entry, key, value)
    {
        bool is_time = strcmp(key, "real_time") == 0 || strcmp(key, "cpu_time") == 0,
             counts = strcmp(key, "iterations") == 0;
        if (!json_is_number(value) || !is_figure(key) || (counts && !is_repetition))
            continue;
        ipro_id metric = ipro_add_figure_metric(profile, key, is_time ? "s" : counts ? "count" : "unknown", "mean");
        double number = json_number_value(value) / (is_time ? unit.divisor : 1);
        if (metric > IPRO_MAX_INPUT_METRICS)
            return ipro_too_much(input, "counters", IPRO_MAX_INPUT_METRICS);
        ipro_tallies_add(tallies, profile, stack, process, metric, number);
        if (is_time && is_repetition)
            IPRO_SET_ADD(profile->distributions, number, number, 1, IPRO_SET_ADD(profile->contexts, .stack = stack),
                         process, metric);
    }
    return 0;
}

static int read_entries(struct ipro_input *input, const json_t *entries, ipro_tallies *tallies)
{
    size_t failures = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        const char *aggregate = ipro_json_member_text(entry, "aggregate_name"),
                   *name = ipro_json_member_text(entry, "run_name");
        name = aggregate && name ? name : ipro_json_member_text(entry, "name");
        bool has_failed =
            json_is_true(json_object_get(entry, "error_occurred")) || json_is_true(json_object_get(entry, "skipped"));
        failures += has_failed;
        if (has_failed || (aggregate && strcmp(aggregate, "mean") != 0))
            continue;
        const json_t *time = json_object_get(entry, "real_time");
        if (!name || !time || json_is_string(time))
            return ipro_bad_json(input, "benchmark %zu lacks a name, or a number for real_time", i + 1);
        size_t known = input->profile->stacks.count;
        ipro_id stack = ipro_add_child(input->profile, 0, name);
        int result = !aggregate || stack >= known ? add_entry(input, tallies, entry, stack, !aggregate) : 0;
        if (result != 0)
            return result;
    }
    if (failures > 0)
        ipro_profile_note(input->profile, "imported", "Runs that failed or were skipped are left out: %zu.", failures);
    return 0;
}

static int read_root(struct ipro_input *input, json_t *root)
{
    struct ipro_profile *profile = input->profile;
    json_t *context = json_object_get(root, "context");
    if (!json_is_array(json_object_get(root, "benchmarks")))
        return ipro_bad_json(input, "there is no array 'benchmarks'");
    ipro_json_set_facts(profile, context);
    ipro_profile_set_text(profile, "command", ipro_json_member_text(context, "executable"));
    ipro_profile_set_text(profile, IPRO_KEY_USUAL_VIEW, "metrics");
    ipro_add_figure_metric(profile, "real_time", "s", "mean");
    ipro_tallies tallies;
    ipro_tallies_init(&tallies);
    int result = read_entries(input, json_object_get(root, "benchmarks"), &tallies);
    ipro_tallies_store(&tallies, profile);
    return result;
}

int ipro_google_benchmark_read(struct ipro_input *input)
{
    return ipro_json_read(input, read_root);
}
