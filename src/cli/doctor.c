/* SPDX-License-Identifier: MIT */
#include "cli/one_table.h"

#include "cli/shared.h"
#include "sys/limits.h"

static int run(const struct ipro_arguments *arguments)
{
    static const struct ipro_column columns[] = {{"cpu_quota", "CPU quota", IPRO_COLUMN_AMOUNT}};
    struct ipro_table table;
    ipro_table_init(&table, "doctor", columns, IPRO_COUNT_OF(columns));
    ipro_table_add_row(&table, (struct ipro_cell[]){ipro_number_or(ipro_cpu_quota(), "no cgroup throttles this run")});
    return ipro_finish_with_table(arguments, &table);
}

const struct ipro_command ipro_command_doctor = {
    .name = "doctor",
    .summary = "Say what can be measured here, and what makes timings noisy",
    .example = "ipro doctor",
    .operands = "",
    .options = (const struct ipro_option *const[]){&ipro_option_format, &ipro_option_output, NULL},
    .run = run,
};
