/* SPDX-License-Identifier: MIT */
/* speedscope's JSON: a sampled profile of the whole run for each metric, and of the first one for each thread. */
#include "formats/formats.h"

#include "base/text.h"
#include "formats/cost_tree.h"

#include <string.h>

static void write_frames(FILE *stream, const struct ipro_cost_tree *tree)
{
    for (size_t id = 1; id < tree->labels.count; id++) {
        const struct ipro_label *label = &tree->labels.items[id];
        fputs(id > 1 ? ",\n{\"name\":" : "\n{\"name\":", stream);
        ipro_write_json_text(stream, label->name);
        if (label->file || label->module) {
            fputs(",\"file\":", stream);
            ipro_write_json_text(stream, label->file ? label->file : label->module);
        }
        if (label->file && label->line)
            fprintf(stream, ",\"line\":%jd", (intmax_t)label->line);
        fputc('}', stream);
    }
}

static void write_stack(FILE *stream, const struct ipro_cost_tree *tree, ipro_id node)
{
    IPRO_VECTOR(ipro_id) labels = {0};
    for (; node; node = tree->nodes.items[node].parent)
        IPRO_PUSH(labels, tree->nodes.items[node].label);
    for (size_t i = labels.count; i-- > 0;)
        fprintf(stream, "%c%u", i + 1 == labels.count ? '[' : ',', labels.items[i] - 1);
    fputc(']', stream);
    free(labels.items);
}

struct sample {
    ipro_id node; /* key */
    double weight;
};

static void write_profile(FILE *stream, const struct ipro_cost_tree *tree, ipro_id metric, const char *name,
                          const struct ipro_value *values, size_t count)
{
    IPRO_SET(struct sample) samples;
    IPRO_SET_INIT(samples, node);
    for (size_t i = 0; i < count; i++) {
        if (values[i].value > 0) {
            ipro_id id = IPRO_SET_ADD(samples, .node = tree->node_of_context[values[i].context]);
            samples.items[id].weight += values[i].value;
        }
    }
    const char *unit = tree->profile->metrics.items[metric].unit;
    unit = strcmp(unit, "s") == 0 ? "seconds" : strcmp(unit, "bytes") == 0 ? "bytes" : "none";
    fputs("\n{\"type\":\"sampled\",\"name\":", stream);
    ipro_write_json_text(stream, name);
    fprintf(stream, ",\"unit\":\"%s\",\"samples\":[", unit);
    for (size_t id = 1; id < samples.count; id++) {
        fputs(id > 1 ? ",\n" : "\n", stream);
        write_stack(stream, tree, samples.items[id].node);
    }
    fputs("],\n\"weights\":[", stream);
    double total = 0;
    for (size_t id = 1; id < samples.count; id++) {
        fprintf(stream, "%s%s", id > 1 ? "," : "", ipro_show_exactly(samples.items[id].weight).text);
        total += samples.items[id].weight;
    }
    fprintf(stream, "],\"startValue\":0,\"endValue\":%s}", ipro_show_exactly(total).text);
    ipro_set_free(&samples.set);
}

static char *name_of_place(const struct ipro_profile *profile, ipro_id metric, ipro_id id)
{
    const struct ipro_location *location = &profile->locations.items[id];
    int64_t rank = id ? profile->locations.items[ipro_location_process(profile, id)].rank : IPRO_UNKNOWN;
    char *name = ipro_format("%s:", profile->metrics.items[metric].name);
    if (rank >= 0 && ipro_location_process(profile, id))
        ipro_append(&name, " ", "rank %jd,", (intmax_t)rank);
    ipro_append(&name, " ", "%s", id ? location->kind : "elsewhere");
    if (id && location->number >= 0)
        ipro_append(&name, " ", "%jd", (intmax_t)location->number);
    if (location->name)
        ipro_append(&name, " ", "(%s)", location->name);
    return name;
}

static int by_location(const void *left, const void *right, void *context)
{
    (void)context;
    return IPRO_COMPARE(((const struct ipro_value *)left)->location, ((const struct ipro_value *)right)->location);
}

/* Reorders that metric's values. */
static void write_places(FILE *stream, struct ipro_cost_tree *tree, ipro_id metric)
{
    struct ipro_value *values = tree->values.items + tree->first_value[metric];
    size_t count = tree->first_value[metric + 1] - tree->first_value[metric];
    ipro_sort(values, count, sizeof *values, by_location, NULL);
    if (count == 0 || values[0].location == values[count - 1].location)
        return;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[end].location == values[first].location)
            end++;
        char *name = name_of_place(tree->profile, metric, values[first].location);
        fputc(',', stream);
        write_profile(stream, tree, metric, name, values + first, end - first);
        free(name);
    }
}

int ipro_speedscope_write(const struct ipro_profile *profile, ipro_id metric, FILE *stream, struct ipro_error *error)
{
    struct ipro_cost_tree tree;
    ipro_metric_list metrics;
    ipro_cost_tree_build(&tree, profile, IPRO_GRAIN_FUNCTION);
    int result = ipro_choose_metrics(&metrics, &tree, metric, "speedscope", 0, error);
    if (result == 0) {
        const char *command = ipro_profile_text(profile, "command");
        fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"ipro@" IPRO_VERSION
              "\",\"name\":",
              stream);
        ipro_write_json_text(stream, command ? command : "ipro");
        fputs(",\"activeProfileIndex\":0,\"shared\":{\"frames\":[", stream);
        write_frames(stream, &tree);
        fputs("]},\n\"profiles\":[", stream);
        for (size_t i = 0; i < metrics.count; i++) {
            ipro_id id = metrics.items[i];
            fputs(i > 0 ? "," : "", stream);
            write_profile(stream, &tree, id, profile->metrics.items[id].name, tree.values.items + tree.first_value[id],
                          tree.first_value[id + 1] - tree.first_value[id]);
        }
        write_places(stream, &tree, metrics.items[0]);
        fputs("]}\n", stream);
    }
    free(metrics.items);
    ipro_cost_tree_free(&tree);
    return result;
}
