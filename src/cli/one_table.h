/* SPDX-License-Identifier: MIT */
/* The end of a command that reads no profile and has one table to show. */
#ifndef IPRO_CLI_ONE_TABLE_H
#define IPRO_CLI_ONE_TABLE_H

#include "base/table.h"
#include "cli/command.h"

bool ipro_is_for_people(const struct ipro_arguments *arguments);
/* Writes it in --format to -o or stdout, and frees it. Gives the exit status. */
int ipro_finish_with_table(const struct ipro_arguments *arguments, struct ipro_table *table);

#endif
