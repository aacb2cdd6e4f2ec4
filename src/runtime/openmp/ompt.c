/* SPDX-License-Identifier: MIT */
#include "runtime/openmp/ompt.h"

#include "runtime/regions/regions.h"

#include <dlfcn.h>
#include <stdlib.h>

static void parallel_begin(void **task, const void *frame, const void **team, unsigned size, int flags,
                           const void *code)
{
    (void)task, (void)frame, (void)size, (void)flags, (void)code;
    *team = ipro_regions_lend();
}

static void implicit_task(int endpoint, const void **team, void **task, unsigned size, unsigned index, int flags)
{
    (void)task, (void)size, (void)index, (void)flags;
    if (endpoint == IPRO_OMPT_SCOPE_BEGIN && team)
        ipro_regions_borrow(*team);
}

static int initialize(ipro_ompt_function (*look_up)(const char *name), int device, void **data)
{
    int (*set_callback)(int, ipro_ompt_function) = (__typeof__(set_callback))look_up("ompt_set_callback");
    (void)device, (void)data;
    if (!set_callback)
        return 0;
    set_callback(IPRO_OMPT_PARALLEL_BEGIN, (ipro_ompt_function)parallel_begin);
    set_callback(IPRO_OMPT_IMPLICIT_TASK, (ipro_ompt_function)implicit_task);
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
