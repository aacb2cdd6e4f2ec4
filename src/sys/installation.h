/* SPDX-License-Identifier: MIT */
/* ipro's own files. They are found relative to the program, so that an installation can be moved; the build folder has
 * the same shape. */
#ifndef IPRO_SYS_INSTALLATION_H
#define IPRO_SYS_INSTALLATION_H

#include "base/error.h"

/* The caller frees `*path`. */
int ipro_find_own_library(char **path, const char *name, struct ipro_error *error);

#endif
