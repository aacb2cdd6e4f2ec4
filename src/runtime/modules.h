/* SPDX-License-Identifier: MIT */
/* Gives each module an id and a spool record the first time a stack passes through it. Async-signal-safe.
 * The id follows the module's name and build id and not its address, so a plug-in that replaces another at the same
 * address is told apart, and dlopen needs no wrapper, which would change where it searches. */
#ifndef IPRO_RUNTIME_MODULES_H
#define IPRO_RUNTIME_MODULES_H

#include "runtime/text.h"
#include "spool/handover.h"
#include "unwind/unwind.h"

#include <limits.h>

/* Room for paths, which a signal handler's stack cannot spare. */
struct ipro_module_scratch {
    char path[PATH_MAX];
    char link[IPRO_HANDOVER_MAX_PATH + 4 * IPRO_HEX_BYTES];
};

/* Goes up whenever code may have been unloaded. */
extern atomic_uint ipro_unload_generation __attribute__((visibility("hidden")));

bool ipro_modules_find(struct ipro_module_scratch *scratch, uint64_t address, struct ipro_unwind_module *module);

/* For a forked child: ids stay, but its new spool has none of the records. */
void ipro_modules_forget_records(void);

#endif
