/* SPDX-License-Identifier: MIT */
/* Runs the installed ipro, which makes libipro's outputs. The program gets no SIGCHLD for it, and cannot wait for it.
 */
#ifndef IPRO_LIBIPRO_HELPER_H
#define IPRO_LIBIPRO_HELPER_H

#include "runtime/export.h"

#include <stdbool.h>
#include <stddef.h>

/* `words` follow the program's name and end with NULL. False when it failed, which has then been said. */
bool ipro_helper_run(const char *const *words, int output_fd);
/* The same, for one short line of output. */
bool ipro_helper_ask(const char *const *words, char *answer, size_t room);
/* Prefers the ipro whose runtime holds this address. */
void ipro_helper_look_beside(const void *address_in_runtime);

/* A line on standard error. */
IPRO_EXPORT void ipro_helper_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
