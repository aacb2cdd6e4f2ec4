/* SPDX-License-Identifier: MIT */
/* Here -pg makes an ordinary call, and passes the function's own return address. */
#include "runtime/calls/gprof.h"

#include "runtime/export.h"

/* A return address may be signed. This is xpaclri, which does nothing on processors without that. */
static uint64_t without_signature(const void *address)
{
    register uint64_t x30 __asm__("x30") = (uint64_t)address;
    __asm__("hint #7" : "+r"(x30));
    return x30;
}

IPRO_EXPORT void _mcount(const void *return_address);
IPRO_EXPORT void _mcount(const void *return_address)
{
    uint64_t caller = without_signature(return_address), function = without_signature(__builtin_return_address(0));
    if (!ipro_gprof_count_known(caller, function))
        ipro_gprof_count_new(caller, function);
}
