/* SPDX-License-Identifier: MIT */
#include "runtime/openmp/ompt.h"

#include "runtime/openmp/teams.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { PARALLEL_BEGIN = 3, PARALLEL_END, TASK_CREATE, TASK_SCHEDULE, IMPLICIT_TASK, SYNC_REGION_WAIT = 16 };
enum { SCOPE_BEGIN = 1, EXPLICIT_TASK = 4, WAIT_FOR_DEPENDENCES = 16, LEAGUE = 0x40000000 };
enum { TASK_SWITCH = 7, DEPENDENCES_MET };

struct task_frames {
    const uint64_t *exit;
    const uint64_t *enter; /* the frame pointer of the runtime's function that the program called */
};

/* On AArch64 a frame pointer does not give the stack pointer. */
static struct ipro_team_origin origin_of(const struct task_frames *frames, const void *return_address)
{
#if defined(__x86_64__)
    if (frames && frames->enter && frames->enter[1] == (uint64_t)return_address)
        return (struct ipro_team_origin){frames->enter[1], (uint64_t)(frames->enter + 2), frames->enter[0]};
#endif
    (void)frames, (void)return_address;
    return (struct ipro_team_origin){0};
}

static void parallel_begin(void **task, const struct task_frames *frames, struct ipro_team **team, unsigned size,
                           int flags, const void *code)
{
    (void)task, (void)size;
    *team = ipro_this_member.is_starting_wrapped || (flags & LEAGUE)
                ? NULL
                : ipro_team_begin(code, false, origin_of(frames, code));
}

static void parallel_end(struct ipro_team **team, void **task, int flags, const void *code)
{
    (void)task, (void)flags, (void)code;
    ipro_team_end(team ? *team : NULL);
}

static void implicit_task(int endpoint, struct ipro_team **team, void **task, unsigned size, unsigned index, int flags)
{
    (void)task, (void)flags;
    if (endpoint == SCOPE_BEGIN && team && *team)
        ipro_team_join(*team, index, size);
}

static bool is_ours_to_count(void)
{
    return ipro_is_in_team() && !ipro_this_member.innermost.team->is_wrapped;
}

/* A task's word says whether it is waiting, so that going back to it tells what the thread then does. */
static void sync_region(int kind, int endpoint, void **team, uint64_t *task, const void *code)
{
    (void)kind, (void)team, (void)code;
    if (!is_ours_to_count())
        return;
    if (task)
        *task = endpoint == SCOPE_BEGIN;
    ipro_team_set_waiting(endpoint == SCOPE_BEGIN);
}

static void task_create(void **parent, const void *frames, uint64_t *task, int flags, int has_dependences,
                        const void *code)
{
    (void)parent, (void)frames, (void)task, (void)has_dependences, (void)code;
    if ((flags & EXPLICIT_TASK) && is_ours_to_count())
        ipro_team_count_task();
    if ((flags & WAIT_FOR_DEPENDENCES) && is_ours_to_count())
        ipro_team_set_waiting(true);
}

static void task_schedule(uint64_t *prior, int status, const uint64_t *next)
{
    if (!is_ours_to_count() || (!next && status != DEPENDENCES_MET))
        return;
    bool was_waiting = ipro_team_set_waiting(status != DEPENDENCES_MET && *next != 0);
    if (prior && status == TASK_SWITCH)
        *prior = was_waiting;
}

static int initialize(ipro_ompt_function (*look_up)(const char *name), int device, void **data)
{
    int (*set_callback)(int, ipro_ompt_function) = (__typeof__(set_callback))look_up("ompt_set_callback");
    (void)device, (void)data;
    if (!set_callback)
        return 0;
    set_callback(PARALLEL_BEGIN, (ipro_ompt_function)parallel_begin);
    set_callback(PARALLEL_END, (ipro_ompt_function)parallel_end);
    set_callback(IMPLICIT_TASK, (ipro_ompt_function)implicit_task);
    set_callback(SYNC_REGION_WAIT, (ipro_ompt_function)sync_region);
    set_callback(TASK_CREATE, (ipro_ompt_function)task_create);
    set_callback(TASK_SCHEDULE, (ipro_ompt_function)task_schedule);
    return 1;
}

static void finalize(void **data)
{
    (void)data;
}

struct ipro_ompt_tool *ipro_ompt_choose_tool(unsigned version, const char *runtime, bool offers_own)
{
    static struct ipro_ompt_tool own = {initialize, finalize, NULL};
    struct ipro_ompt_tool *(*next)(unsigned, const char *) = (__typeof__(next))dlsym(RTLD_NEXT, "ompt_start_tool");
    struct ipro_ompt_tool *other = next ? next(version, runtime) : NULL;
    /* With ThreadSanitizer, LLVM's runtime loads Archer if it finds no other tool. */
    bool is_wanted_elsewhere = getenv("OMP_TOOL_LIBRARIES") || dlsym(RTLD_DEFAULT, "__tsan_init");
    dlerror();
    return other || is_wanted_elsewhere || !offers_own ? other : &own;
}
