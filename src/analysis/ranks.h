/* SPDX-License-Identifier: MIT */
/* What the views of parallel runs share. */
#ifndef IPRO_ANALYSIS_RANKS_H
#define IPRO_ANALYSIS_RANKS_H

#include "analysis/views.h"
#include "profile/pop.h"

/* The time in MPI_Init and MPI_Finalize, as metadata and as a lead line. */
void ipro_describe_job(struct ipro_table *table, const struct ipro_pop_job *job, bool with_lead);
/* Names the ranks that are missing, or did not reach MPI_Finalize. */
void ipro_note_ranks(struct ipro_table *table, const struct ipro_selection *selection);

#endif
