/* SPDX-License-Identifier: MIT */
#include "cli/one_table.h"

#include "cli/shared.h"
#include "sys/limits.h"
#include "sys/topology.h"

static int run(const struct ipro_arguments *arguments)
{
    static const struct ipro_column columns[] = {
        {"cpu", "CPU", IPRO_COLUMN_ID}, {"core", "Core", IPRO_COLUMN_ID}, {"node", "Node", IPRO_COLUMN_ID}};
    struct ipro_topology topology;
    struct ipro_error error;
    if (ipro_topology_load(&topology, &error) != 0)
        return ipro_print_error(&error);
    struct ipro_table table;
    ipro_table_init(&table, "info", columns, IPRO_COUNT_OF(columns));
    for (size_t i = 0; i < topology.cpus.count; i++) {
        const struct ipro_cpu *cpu = &topology.cpus.items[i];
        ipro_table_add_row(
            &table, (struct ipro_cell[]){ipro_number(cpu->number), ipro_number(cpu->core), ipro_number(cpu->node)});
    }
    struct ipro_memory_room room = ipro_memory_room();
    ipro_table_note(&table, "%s of last-level cache; %s %s.", ipro_show_bytes(topology.last_cache_bytes).text,
                    ipro_show_bytes(room.bytes).text, room.because);
    ipro_topology_free(&topology);
    return ipro_finish_with_table(arguments, &table);
}

const struct ipro_command ipro_command_info = {
    .name = "info",
    .summary = "Describe this machine, and the limits in force",
    .example = "ipro info --format json",
    .operands = "",
    .options = (const struct ipro_option *const[]){&ipro_option_format, &ipro_option_output, NULL},
    .run = run,
};
