/* SPDX-License-Identifier: MIT */
/* The command lines of mpirun, mpiexec and srun: where in them each program starts. */
#ifndef IPRO_COLLECT_LAUNCHER_LINE_H
#define IPRO_COLLECT_LAUNCHER_LINE_H

#include <stdbool.h>

bool ipro_is_launcher(const char *program);
/* The first program that the command launches. NULL if it is no launcher's, or if any program cannot be found. */
const char *ipro_launcher_program(char *const *command);
/* A copy of such a command with the words of `prefix` before each program. The caller frees only the array. */
char **ipro_launcher_line_insert(char *const *command, char *const *prefix);

#endif
