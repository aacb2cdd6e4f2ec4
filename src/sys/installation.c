/* SPDX-License-Identifier: MIT */
#include "sys/installation.h"

#include "base/text.h"

int ipro_find_own_library(char **path, const char *name, struct ipro_error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return ipro_fail(error, errno, "mount /proc", "cannot find ipro's own folder");
    char *expected =
        ipro_format("%.*s%s/%s", (int)(ipro_base_name(self) - self), self, IPRO_RUNTIMES_FROM_PROGRAM, name);
    *path = realpath(expected, NULL);
    int result = *path ? 0
                       : ipro_fail(error, errno, "move ipro's bin and lib folders together, or install it again",
                                   "cannot find the runtime %s", expected);
    free(expected);
    free(self);
    return result;
}
