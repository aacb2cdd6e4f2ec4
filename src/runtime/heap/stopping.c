/* SPDX-License-Identifier: MIT */
#include "runtime/heap/stopping.h"

#include "runtime/heap/heap.h"
#include "runtime/heap/hooks.h"
#include "runtime/heap/proc_files.h"
#include "runtime/signals.h"
#include "runtime/spool_writer.h"
#include "runtime/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>

enum { TO_BE_ASKED, ASKED, OUTSIDE_ALLOCATOR, STOPPED };
enum { ROOM = 1 << 16, PATIENCE_SECONDS = 5, STRANGER_SECONDS = 1, LINGERING_SECONDS = 2 };

static struct ipro_stopped_thread *threads;
static size_t thread_count;
/* Not before all have left the allocator: one in there may be waiting for a lock that another holds, as fork does. */
static atomic_bool must_stop;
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
    if (!must_stop && !meets_eintr) {
        thread->state = OUTSIDE_ALLOCATOR;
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

/* Gives whether it has done as asked, or has gone. A stranger, which is a thread that is starting or ending or one of
 * glibc's own, may have every signal blocked. So it is only waited for, until it sleeps. */
static bool ask(struct ipro_stopped_thread *thread, bool awaits_strangers)
{
    int state = thread->state, pid = ipro_spool->pid;
    if (state == STOPPED || (state == OUTSIDE_ALLOCATOR && !must_stop))
        return true;
    if (!thread->known || thread->known->tid != thread->tid)
        return !must_stop || ipro_read_sleeper(thread->tid, &thread->sleeps_at) || !awaits_strangers;
    if (IPRO_KERNEL(SYS_tgkill, pid, thread->tid, 0) == -ESRCH)
        return true;
    siginfo_t info = {.si_signo = IPRO_SAMPLE_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = thread;
    if (state != ASKED && atomic_compare_exchange_strong(&thread->state, &state, ASKED) &&
        IPRO_KERNEL(SYS_rt_tgsigqueueinfo, pid, thread->tid, IPRO_SAMPLE_SIGNAL, &info) != 0)
        thread->state = TO_BE_ASKED;
    return false;
}

static bool add_thread(int tid, const struct ipro_thread *known)
{
    size_t i = 0;
    while (i < thread_count && threads[i].tid != tid)
        i++;
    if (tid == 0 || (i == thread_count && tid == IPRO_KERNEL(SYS_gettid)))
        return true;
    if (i == ROOM)
        return false;
    thread_count += i == thread_count;
    threads[i].tid = tid;
    threads[i].known = known ? known : threads[i].known;
    return true;
}

static bool add_listed_thread(int tid)
{
    return add_thread(tid, NULL);
}

static bool add_new_threads(void)
{
    for (const struct ipro_thread *known = ipro_threads_first(); known; known = known->next_known)
        if (!add_thread(known->tid, known))
            return false;
    return !must_stop || ipro_read_threads(add_listed_thread);
}

/* One may start another before it stops, so the list is gone through until nothing changes. */
static bool ask_all(void)
{
    uint64_t start_ns = ipro_clock_ns(CLOCK_MONOTONIC), seconds = 0;
    for (bool were_done = false; seconds < PATIENCE_SECONDS && add_new_threads();) {
        bool are_done = true;
        for (size_t i = 0; i < thread_count; i++)
            are_done &= ask(&threads[i], seconds < STRANGER_SECONDS);
        if (are_done && (were_done || thread_count == 0))
            return true;
        if (!(were_done = are_done))
            ipro_nap();
        seconds = (ipro_clock_ns(CLOCK_MONOTONIC) - start_ns) / IPRO_NS_PER_SECOND;
    }
    return false;
}

const struct ipro_stopped_thread *ipro_stop_threads(size_t *count)
{
    if (!(threads = ipro_map_private(ROOM * sizeof *threads)))
        return NULL;
    ipro_signal_claim();
    must_stop = ask_all();
    bool are_still = must_stop && ask_all();
    *count = thread_count;
    return are_still ? threads : NULL;
}

void ipro_resume_threads(void)
{
    may_resume = true;
    IPRO_KERNEL(SYS_futex, &may_resume, FUTEX_WAKE_PRIVATE, INT_MAX);
}
