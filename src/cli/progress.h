/* SPDX-License-Identifier: MIT */
#ifndef IPRO_CLI_PROGRESS_H
#define IPRO_CLI_PROGRESS_H

#include <stddef.h>

/* A bar on stderr between two texts, drawn over the last one. With `done` at `all` it is wiped. */
void ipro_show_bar(const char *before, size_t done, size_t all, const char *after);

#endif
