/* SPDX-License-Identifier: MIT */
/* Holding the other threads still for the scan, and getting their registers. */
#ifndef IPRO_RUNTIME_HEAP_STOPPING_H
#define IPRO_RUNTIME_HEAP_STOPPING_H

#include "unwind/registers.h"

#include <stdatomic.h>
#include <stddef.h>

struct ipro_stopped_thread {
    _Atomic int state;
    int tid;
    const struct ipro_thread *known; /* when it was last listed, or NULL */
    const void *context; /* a ucontext_t; NULL if the thread has ended meanwhile, or the runtime does not know it */
    uint64_t sleeps_at;  /* the stack pointer of such a one, or 0 */
    uint64_t self;       /* its pthread_t */
};

/* Call it in the state IPRO_HEAP_STOPPING. NULL if one of them did not stop. Resume them in either case. */
const struct ipro_stopped_thread *ipro_stop_threads(size_t *count);
void ipro_resume_threads(void);

#endif
