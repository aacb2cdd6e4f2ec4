/* SPDX-License-Identifier: MIT */
/* The machine as a table, made only from what the public interface gives. */
#ifndef IPRO_INFO_VIEWS_H
#define IPRO_INFO_VIEWS_H

#include "base/table.h"

#include <ipro/machine.h>

/* A row for each fact; `meta` repeats those that the machine has once. */
void ipro_info_facts(struct ipro_table *table, const struct ipro_machine *machine);
/* A note for each reason why some facts are not known. */
void ipro_info_note_unknowns(struct ipro_table *table, const struct ipro_machine *machine);
/* For people: a sentence for each part. */
void ipro_info_outline(struct ipro_table *table, const struct ipro_machine *machine);

#endif
