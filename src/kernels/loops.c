/* SPDX-License-Identifier: MIT */
#include "kernels/loops.h"

#include "sys/installation.h"

#include <dlfcn.h>
#include <string.h>

static bool is_everywhere(void)
{
    return true;
}

#ifdef __x86_64__
static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

const struct ipro_instruction_set ipro_instruction_sets[] = {
    {"avx512", "AVX-512", has_avx512}, {"avx2", "AVX2 with FMA", has_avx2}, {"sse2", "SSE2", is_everywhere}, {0}};
#else
const struct ipro_instruction_set ipro_instruction_sets[] = {{"neon", "NEON", is_everywhere}, {0}};
#endif

int ipro_loops_load(struct ipro_loop_module *module, const struct ipro_instruction_set *wanted,
                    struct ipro_error *error)
{
    static const char remedy[] = "install ipro again, and the OpenMP library of its compiler";
    if (wanted && !wanted->is_here())
        return ipro_refuse(error, "leave out --vectors", "this processor has no %s", wanted->description);
    for (wanted = wanted ? wanted : ipro_instruction_sets; !wanted->is_here();)
        wanted++;
    char *name = ipro_format("libipro-loops-%s.so", wanted->name), *path = NULL;
    int result = ipro_find_own_library(&path, name, error);
    if (result == 0 && !(module->handle = dlopen(path, RTLD_NOW)))
        result = ipro_refuse(error, remedy, "cannot load the loops: %s", dlerror());
    if (result == 0 &&
        (!(module->loops = dlsym(module->handle, "ipro_loops")) || strcmp(module->loops->version, IPRO_VERSION) != 0))
        result = ipro_refuse(error, remedy, "%s is of another version of ipro", path);
    free(path);
    free(name);
    return result;
}

ipro_kernel_function *ipro_loops_find(const struct ipro_loop_module *module, const char *kernel)
{
    char *symbol = ipro_format("ipro_kernel_%s", kernel);
    ipro_kernel_function *function = dlsym(module->handle, symbol);
    free(symbol);
    return function;
}
