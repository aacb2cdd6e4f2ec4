/* SPDX-License-Identifier: MIT */
/* The steps that libipro has ipro take for a program that records itself. `pid` is that program, which is waiting. */
#ifndef IPRO_COLLECT_STANDALONE_H
#define IPRO_COLLECT_STANDALONE_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Makes a spool. `output` may be NULL. The caller frees `*spool_path`. */
int ipro_standalone_start(int pid, const char *output, char **spool_path, struct ipro_error *error);
/* Writes the profile so far, ending at `at_ns`. With `is_alone`, it leaves out the spool's other processes. */
int ipro_standalone_write(const char *spool_path, int pid, uint64_t at_ns, bool is_alone, const char *output,
                          struct ipro_error *error);
/* Removes the spool, unless a forked child is still writing to it. */
int ipro_standalone_finish(const char *spool_path, struct ipro_error *error);

#endif
