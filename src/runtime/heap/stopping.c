/* SPDX-License-Identifier: MIT */
#include "runtime/heap/stopping.h"

#include "runtime/heap/heap.h"
#include "runtime/heap/hooks.h"
#include "runtime/signals.h"
#include "runtime/spool_writer.h"
#include "runtime/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>

enum { TO_BE_ASKED, ASKED, STOPPED };
enum { PATIENCE_SECONDS = 5, LINGERING_SECONDS = 2 };

static struct ipro_stopped_thread *threads;
static size_t thread_count;
static _Atomic uint32_t may_resume;

bool ipro_heap_asks_to_stop(const siginfo_t *info)
{
    return info->si_code == SI_QUEUE &&
           (uint64_t)info->si_value.sival_ptr - (uint64_t)threads < thread_count * sizeof *threads;
}

void ipro_heap_stop_thread(const siginfo_t *info, const void *context, bool meets_eintr)
{
    struct ipro_stopped_thread *thread = info->si_value.sival_ptr;
    if (ipro_heap_is_busy) { /* a block of its own may be in no table just now */
        thread->state = TO_BE_ASKED;
        return;
    }
    thread->context = context;
    thread->self = (uint64_t)pthread_self();
    thread->state = STOPPED;
    while (!may_resume)
        IPRO_KERNEL(SYS_futex, &may_resume, FUTEX_WAIT_PRIVATE, 0, NULL);
    /* It would have slept until the process ends, which is now. So it must not see its call fail. */
    if (meets_eintr)
        IPRO_KERNEL(SYS_nanosleep, &(struct timespec){.tv_sec = LINGERING_SECONDS}, NULL);
}

/* Gives whether it stands still, or has gone. */
static bool ask(struct ipro_stopped_thread *thread)
{
    int state = thread->state, pid = ipro_spool->pid;
    if (state == STOPPED)
        return true;
    bool is_known = false;
    for (const struct ipro_thread *known = ipro_threads_first(); known; known = known->next_known)
        is_known |= known->tid == thread->tid;
    if (!is_known || IPRO_KERNEL(SYS_tgkill, pid, thread->tid, 0) == -ESRCH) {
        thread->context = NULL;
        return true;
    }
    siginfo_t info = {.si_signo = IPRO_SAMPLE_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = thread;
    if (atomic_compare_exchange_strong(&thread->state, &(int){TO_BE_ASKED}, ASKED) &&
        IPRO_KERNEL(SYS_rt_tgsigqueueinfo, pid, thread->tid, IPRO_SAMPLE_SIGNAL, &info) != 0)
        thread->state = TO_BE_ASKED;
    return false;
}

/* One may start another before it stops, so the list is gone through until nothing changes. */
static bool add_new_threads(size_t room)
{
    for (const struct ipro_thread *known = ipro_threads_first(); known; known = known->next_known) {
        int tid = known->tid;
        size_t i = 0;
        while (i < thread_count && threads[i].tid != tid)
            i++;
        if (tid == 0 || known == ipro_this_thread || i < thread_count)
            continue;
        if (thread_count == room)
            return false;
        threads[thread_count++].tid = tid;
    }
    return true;
}

const struct ipro_stopped_thread *ipro_stop_threads(size_t *count)
{
    enum { ROOM = 1 << 16 };
    uint64_t deadline_ns = ipro_clock_ns(CLOCK_MONOTONIC) + (uint64_t)PATIENCE_SECONDS * IPRO_NS_PER_SECOND;
    if (!(threads = ipro_map_private(ROOM * sizeof *threads)))
        return NULL;
    ipro_signal_claim();
    for (bool were_still = false; add_new_threads(ROOM) && ipro_clock_ns(CLOCK_MONOTONIC) < deadline_ns;) {
        bool are_still = true;
        for (size_t i = 0; i < thread_count; i++)
            are_still &= ask(&threads[i]);
        *count = thread_count;
        if (are_still && were_still)
            return threads;
        if (!(were_still = are_still))
            ipro_nap();
    }
    return NULL;
}

void ipro_resume_threads(void)
{
    may_resume = true;
    IPRO_KERNEL(SYS_futex, &may_resume, FUTEX_WAKE_PRIVATE, INT_MAX);
}
