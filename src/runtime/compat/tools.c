/* SPDX-License-Identifier: MIT */
/* How NVTX, Kokkos and OpenMP come to take the runtime as their tool, unless the user has chosen another. */
#include "runtime/environment.h"
#include "runtime/loader.h"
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

static bool code_mentions(const void *code, const char *text)
{
    struct ipro_loaded_object object;
    if (!ipro_loader_find((uint64_t)code, &object))
        return true;
    for (const Elf64_Phdr *segment = object.segments; segment < object.segments + object.segment_count; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem((const void *)(object.bias + segment->p_vaddr), segment->p_filesz, text, strlen(text)))
            return true;
    return false;
}

/* Since 3.7 Kokkos has a new name for its variable, and warns if the old one is set. */
static bool asks_for_tool(const char *name, const void *caller)
{
    if (strcmp(name, "KOKKOS_TOOLS_LIBS") == 0)
        return !given_value("KOKKOS_PROFILE_LIBRARY");
    if (strcmp(name, "KOKKOS_PROFILE_LIBRARY") == 0)
        return !code_mentions(caller, "KOKKOS_TOOLS_LIBS");
    return strcmp(name, "NVTX_INJECTION64_PATH") == 0;
}

/* Answering here leaves the environment as it was given, for the program and for all that it starts. */
IPRO_EXPORT char *getenv(const char *name)
{
    char *value = given_value(name);
    return !value && ipro_spool && asks_for_tool(name, __builtin_return_address(0)) ? ipro_environment_runtime_path()
                                                                                    : value;
}

IPRO_EXPORT struct ipro_ompt_tool *ompt_start_tool(unsigned version, const char *runtime);
IPRO_EXPORT struct ipro_ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    return ipro_ompt_choose_tool(version, runtime, ipro_spool != NULL);
}
