/* SPDX-License-Identifier: MIT */
/* The machine in sentences. What is not known is left out of them, and named in the notes. */
#include "info/views.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Caches and pages are powers of two, which 32.8 kB would hide. */
static struct ipro_quantity show_binary(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < IPRO_COUNT_OF(units); unit++)
        amount /= 1024;
    struct ipro_quantity shown;
    snprintf(shown.text, sizeof shown.text, "%.4g %s", amount, units[unit]);
    return shown;
}

static struct ipro_quantity show_decimal(int64_t bytes)
{
    return ipro_show_bytes((double)bytes);
}

static struct ipro_quantity show_integer(int64_t number)
{
    struct ipro_quantity shown;
    snprintf(shown.text, sizeof shown.text, "%" PRId64, number);
    return shown;
}

static void add_text(char **line, const char *before, const char *text)
{
    if (text)
        ipro_append(line, ", ", "%s%s", before, text);
}

static void add_number(char **line, const char *before, int64_t number, struct ipro_quantity (*show)(int64_t),
                       const char *after)
{
    if (number != IPRO_MACHINE_UNKNOWN && number != IPRO_MACHINE_UNLIMITED)
        ipro_append(line, ", ", "%s%s%s", before, show(number).text, after);
}

static void add_count(char **line, int64_t count, const char *singular, const char *plural)
{
    if (count != IPRO_MACHINE_UNKNOWN)
        ipro_append(line, ", ", "%s", ipro_show_counted((double)count, singular, plural).text);
}

static void finish(struct ipro_table *table, const char *part, char **line)
{
    ipro_table_add_row(table, (struct ipro_cell[]){ipro_text(part), ipro_text(*line ? *line : "not known")});
    free(*line);
    *line = NULL;
}

static void outline_features(struct ipro_table *table, const char *features)
{
    static const char *const for_speed[] = {"sse4_", "avx", "fma",  "f16c", "bmi",    "amx",
                                            "asimd", "sve", "bf16", "i8mm", "atomics"};
    char *copy = features ? ipro_format("%s", features) : NULL, *line = NULL;
    size_t others = 0;
    for (char *rest = copy, *feature; (feature = strsep(&rest, " "));) {
        bool is_shown = false;
        for (size_t i = 0; i < IPRO_COUNT_OF(for_speed); i++)
            is_shown |= ipro_starts_with(feature, for_speed[i]);
        if (is_shown)
            ipro_append(&line, " ", "%s", feature);
        others += !is_shown;
    }
    if (others > 0)
        ipro_append(&line, ", and ", "%zu%s that --format json lists", others, line ? " more" : "");
    finish(table, "Features", &line);
    free(copy);
}

static void outline_processor(struct ipro_table *table, const struct ipro_machine *machine)
{
    char *line = NULL;
    add_text(&line, "", machine->processor);
    finish(table, "Processor", &line);
    add_text(&line, "", machine->code_name);
    if (machine->microarchitecture && (!line || strcmp(line, machine->microarchitecture) != 0))
        ipro_append(&line, ", ", "%s cores", machine->microarchitecture);
    add_number(&line, "dispatch width ", machine->dispatch_width, show_integer, "");
    finish(table, "Design", &line);
    add_text(&line, "", machine->vendor);
    add_number(&line, "family ", machine->family, show_integer, "");
    add_number(&line, "model ", machine->model, show_integer, "");
    if (machine->model != IPRO_MACHINE_UNKNOWN)
        ipro_append(&line, " ", "(0x%" PRIx64 ")", machine->model);
    add_number(&line, "stepping ", machine->stepping, show_integer, "");
    finish(table, "Model", &line);
    outline_features(table, machine->features);
}

static void outline_layout(struct ipro_table *table, const struct ipro_machine *machine)
{
    char *line = NULL;
    add_count(&line, machine->sockets, "socket", "sockets");
    add_count(&line, machine->cores, "core", "cores");
    add_count(&line, machine->cpus, "CPU (hardware thread)", "CPUs (hardware threads)");
    finish(table, "Cores", &line);
    for (int64_t i = 0; i < machine->cache_count; i++) {
        const struct ipro_machine_cache *cache = machine->caches[i];
        add_number(&line, "", cache->size_bytes, show_binary, "");
        add_number(&line, "", cache->ways, show_integer, "-way");
        add_number(&line, "lines of ", cache->line_bytes, show_binary, "");
        ipro_append(&line, "; ", "%" PRId64 " in all, %s %s", cache->instances,
                    cache->instances > 1 ? "each for" : "for",
                    ipro_show_counted((double)cache->shared_by_cpus, "CPU", "CPUs").text);
        finish(table, cache->name, &line);
    }
    add_number(&line, "", machine->memory_bytes, show_decimal, "");
    add_count(&line, machine->node_count, "NUMA node", "NUMA nodes");
    add_number(&line, "pages of ", machine->page_bytes, show_binary, "");
    add_number(&line, "huge pages of ", machine->huge_page_bytes, show_binary, "");
    finish(table, "Memory", &line);
    for (int64_t i = 0; machine->node_count > 1 && i < machine->node_count; i++) {
        add_number(&line, "", machine->nodes[i]->memory_bytes, show_decimal, "");
        add_text(&line, "near CPUs ", machine->nodes[i]->cpus);
        finish(table, ipro_intern_format(&table->strings, "Node %" PRId64, machine->nodes[i]->number), &line);
    }
}

static void outline_gpus(struct ipro_table *table, const struct ipro_machine *machine)
{
    char *line = NULL;
    for (int64_t i = 0; i < machine->gpu_count; i++) {
        const struct ipro_machine_gpu *gpu = machine->gpus[i];
        line = gpu->name && strstr(gpu->name, gpu->vendor) ? NULL : ipro_format("%s", gpu->vendor);
        if (gpu->name || gpu->pci_id)
            ipro_append(&line, " ", "%s", gpu->name ? gpu->name : gpu->pci_id);
        add_number(&line, "", gpu->memory_bytes, show_decimal, "");
        add_text(&line, "at ", gpu->address);
        add_number(&line, "node ", gpu->node, show_integer, "");
        add_text(&line, "driver ", gpu->driver);
        finish(table, "GPU", &line);
    }
    add_text(&line, "", machine->gpu_count == 0 ? "none" : NULL);
    if (machine->gpu_count <= 0)
        finish(table, "GPU", &line);
}

static void outline_system(struct ipro_table *table, const struct ipro_machine *machine)
{
    char *line = NULL;
    add_text(&line, "Linux ", machine->kernel);
    add_text(&line, "", machine->distribution);
    finish(table, "System", &line);
    add_text(&line, "", machine->compiler);
    add_text(&line, "for ", machine->triple);
    finish(table, "Built by", &line);
}

static void outline_limits(struct ipro_table *table, const struct ipro_machine *machine)
{
    char *line = NULL;
    add_count(&line, machine->allowed_cpus, "CPU", "CPUs");
    if (machine->affinity)
        ipro_append(&line, " ", "(%s)", machine->affinity);
    if (machine->allowed_cores > 0)
        ipro_append(&line, " ", "on %s", ipro_show_counted((double)machine->allowed_cores, "core", "cores").text);
    if (machine->node_count > 1 && machine->allowed_nodes)
        add_text(&line, strpbrk(machine->allowed_nodes, ",-") ? "memory from nodes " : "memory from node ",
                 machine->allowed_nodes);
    finish(table, "Affinity", &line);

    add_number(&line, "version ", machine->cgroup_version, show_integer, "");
    if (isfinite(machine->cpu_quota))
        ipro_append(&line, ", ", "the time of %.3g CPU%s", machine->cpu_quota, machine->cpu_quota == 1 ? "" : "s");
    add_text(&line, "", isinf(machine->cpu_quota) ? "no CPU quota" : NULL);
    add_number(&line, "", machine->memory_limit_bytes, show_decimal, " of memory");
    add_text(&line, "", machine->memory_limit_bytes == IPRO_MACHINE_UNLIMITED ? "no memory limit" : NULL);
    add_number(&line, "", machine->task_limit, show_integer, " tasks");
    finish(table, "Cgroup", &line);

    add_number(&line, "", machine->available_bytes, show_decimal, " of memory can still be used");
    finish(table, "Available", &line);
}

void ipro_info_outline(struct ipro_table *table, const struct ipro_machine *machine)
{
    static const struct ipro_column columns[] = {{"part", "Part", IPRO_COLUMN_TEXT},
                                                 {"description", "Description", IPRO_COLUMN_TEXT}};
    ipro_table_init(table, "info", columns, IPRO_COUNT_OF(columns));
    table->is_list = true;
    outline_processor(table, machine);
    outline_layout(table, machine);
    outline_gpus(table, machine);
    outline_system(table, machine);
    outline_limits(table, machine);
    ipro_info_note_unknowns(table, machine);
}
