/* SPDX-License-Identifier: MIT */
#include "runtime/next.h"

#include <stdatomic.h>
#include <stdbool.h>

static struct ipro_next next;
static atomic_bool resolved;

const struct ipro_next *ipro_next_if_known(void)
{
    return atomic_load_explicit(&resolved, memory_order_acquire) ? &next : NULL;
}

const struct ipro_next *ipro_next(void)
{
    if (!ipro_next_if_known()) {
#define RESOLVE(name) next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name);
        IPRO_NEXT_FUNCTIONS(RESOLVE)
        atomic_store_explicit(&resolved, true, memory_order_release);
    }
    return &next;
}
