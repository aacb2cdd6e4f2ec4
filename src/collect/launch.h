/* SPDX-License-Identifier: MIT */
/* The whole of a parallel job: running its launcher, and saving what its ranks measured. */
#ifndef IPRO_COLLECT_LAUNCH_H
#define IPRO_COLLECT_LAUNCH_H

#include "collect/run.h"
#include "collect/shards.h"

/* As ipro_run, for a command in which ipro_launcher_program finds one. `path` is the launcher's. */
int ipro_launch(const struct ipro_run_options *options, const char *path, struct ipro_run_result *result,
                struct ipro_error *error);
/* For the rank that merges: replaces the result's profile with that of the job, saves it and removes the shards. */
int ipro_finish_job(const struct ipro_shard *shard, struct ipro_run_result *result, struct ipro_error *error);

#endif
