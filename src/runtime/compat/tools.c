/* SPDX-License-Identifier: MIT */
/* How NVTX, Kokkos and OpenMP come to take the runtime as their tool, unless the user has chosen another. */
#include "runtime/environment.h"
#include "runtime/next.h"
#include "runtime/openmp/ompt.h"
#include "runtime/spool_writer.h"

#include <string.h>

static char *given_value(const char *name)
{
    if (ipro_next_if_known())
        return ipro_next()->getenv(name);
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

/* Answering here leaves the environment as it was given, for the program and for all that it starts. */
IPRO_EXPORT char *getenv(const char *name)
{
    char *value = given_value(name);
    if (value || !ipro_spool)
        return value;
    bool asks_for_tool = strcmp(name, "NVTX_INJECTION64_PATH") == 0 ||
                         (strcmp(name, "KOKKOS_TOOLS_LIBS") == 0 && !given_value("KOKKOS_PROFILE_LIBRARY"));
    return asks_for_tool ? ipro_environment_runtime_path() : NULL;
}

IPRO_EXPORT struct ipro_ompt_tool *ompt_start_tool(unsigned version, const char *runtime);
IPRO_EXPORT struct ipro_ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    return ipro_ompt_choose_tool(version, runtime, ipro_spool != NULL);
}
