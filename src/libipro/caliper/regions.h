/* SPDX-License-Identifier: MIT */
/* Caliper knows which regions are open even while it records none, and programs rely on that: they mark `main` and
 * only then start a ConfigManager. So while recording is off each thread keeps a few names, and opens them later. */
#ifndef IPRO_LIBIPRO_CALIPER_REGIONS_H
#define IPRO_LIBIPRO_CALIPER_REGIONS_H

#include "libipro/library.h"

/* NULL while recording is off. */
const struct ipro_recorder *ipro_caliper_recorder(void);
void ipro_caliper_begin(const char *name, uint64_t source);
/* `caller` is as for the recorder's end_of_source. */
void ipro_caliper_end(uint64_t source, const char *caller);

#endif
