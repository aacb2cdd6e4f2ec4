/* SPDX-License-Identifier: MIT */
#ifndef IPRO_SWEEP_LOG_H
#define IPRO_SWEEP_LOG_H

#include <stdbool.h>
#include <stdio.h>

/* Writes the last lines of a failed run's log, indented and made printable. Where the run left a profile the log ends
 * in its summary, which is passed over for what the program said. */
void ipro_sweep_log_quote(const char *path, bool has_summary, FILE *stream);

#endif
