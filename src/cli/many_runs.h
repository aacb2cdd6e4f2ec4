/* SPDX-License-Identifier: MIT */
/* What the commands diff and ensemble have in common. */
#ifndef IPRO_CLI_MANY_RUNS_H
#define IPRO_CLI_MANY_RUNS_H

#include "cli/shared.h"
#include "ensemble/load.h"

extern const struct ipro_option ipro_option_by, ipro_option_where;

/* From the filters, --by and --where. Gives an exit status. Free it in any case. */
int ipro_loading_of(const struct ipro_arguments *arguments, struct ipro_loading *loading);
void ipro_loading_free(struct ipro_loading *loading);

bool ipro_wants_html(const struct ipro_arguments *arguments);
void ipro_print_warnings(const struct ipro_ensemble *ensemble);
/* To -o or stdout, as --format says. Several tables are for HTML only. */
int ipro_write_tables(const struct ipro_arguments *arguments, const struct ipro_ensemble *ensemble,
                      const struct ipro_table *tables, size_t count, struct ipro_error *error);

#endif
