/* SPDX-License-Identifier: MIT */
/* What the rest of the runtime calls, where the heap is measured. Elsewhere these are NULL. */
#ifndef IPRO_RUNTIME_HEAP_HOOKS_H
#define IPRO_RUNTIME_HEAP_HOOKS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#define IPRO_HEAP_HOOK __attribute__((weak, visibility("hidden")))

IPRO_HEAP_HOOK void ipro_heap_start(void);
/* In the child, once it has a spool of its own. */
IPRO_HEAP_HOOK void ipro_heap_forked(void);
/* At the last moment. `libc_frames` lie between the runtime's frames and the program's. */
IPRO_HEAP_HOOK void ipro_heap_end(size_t libc_frames);

/* In the handler of the sampling signal. */
IPRO_HEAP_HOOK bool ipro_heap_asks_to_stop(const siginfo_t *info);
IPRO_HEAP_HOOK void ipro_heap_stop_thread(const siginfo_t *info, const void *context, bool meets_eintr);

#endif
