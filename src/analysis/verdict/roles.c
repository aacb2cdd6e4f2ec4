/* SPDX-License-Identifier: MIT */
#include "analysis/verdict/roles.h"

#include "analysis/cost_table.h"
#include "base/text.h"

#include <string.h>

static const char allocator_names[] = "malloc calloc realloc reallocarray free cfree memalign posix_memalign "
                                      "aligned_alloc int_malloc int_free int_free_chunk int_realloc";

/* In a program with its own allocator, or on the way to a library's. */
static const char plain_allocator_names[] = "malloc calloc realloc free malloc@plt calloc@plt realloc@plt free@plt";

static const char system_call_names[] =
    "read write pread pwrite readv writev preadv pwritev open openat close lseek llseek stat fstat lstat fstatat statx "
    "access faccessat readlink getdents unlink unlinkat rename mkdir fsync fdatasync ftruncate fallocate fcntl ioctl "
    "send sendto sendmsg recv recvfrom recvmsg accept accept4 connect socket poll ppoll select pselect epoll_wait "
    "epoll_pwait epoll_ctl sendfile splice copy_file_range mmap munmap mremap mprotect madvise brk fork Fork vfork "
    "clone_internal posix_spawn execve wait4 waitid kill getpid getppid getrusage getrandom sched_yield "
    "clock_nanosleep pthread_sigmask syscall syscall_cancel internal_syscall_cancel lll_lock_wait lll_lock_wake "
    "futex_wait futex_wake futex_abstimed_wait_common";

bool ipro_is_libc_name(const char *name, const char *list)
{
    static const char *const prefixes[] = {"GI_", "libc_", "new_"}, *const suffixes[] = {"_nocancel", "64"};
    name += strspn(name, "_");
    for (size_t i = 0; i < IPRO_COUNT_OF(prefixes); i++) {
        name += ipro_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
        name += strspn(name, "_");
    }
    size_t length = strlen(name);
    for (size_t i = 0; i < IPRO_COUNT_OF(suffixes); i++) {
        size_t suffix = strlen(suffixes[i]);
        length -= length > suffix && strncmp(name + length - suffix, suffixes[i], suffix) == 0 ? suffix : 0;
    }
    for (const char *word = list; *word; word += strspn(word, " ")) {
        size_t word_length = strcspn(word, " ");
        if (word_length == length && strncmp(word, name, length) == 0)
            return true;
        word += word_length;
    }
    return false;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (text && *prefixes && !ipro_starts_with(text, *prefixes))
        prefixes++;
    return text && *prefixes;
}

static enum ipro_role role_of(const struct ipro_profile *profile, ipro_id function)
{
    static const char *const libc[] = {"libc.", "libc-", "libpthread", NULL};
    static const char *const allocators[] = {"libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc", NULL};
    static const char *const operators[] = {"operator new", "operator delete", NULL};
    static const char *const mpi_setup[] = {"MPI_Init", "PMPI_Init", "MPI_Finalize", "PMPI_Finalize", NULL};
    const char *name = profile->functions.items[function].name, *module = ipro_module_name(profile, function);
    if (ipro_function_is_mark(profile, function, IPRO_MARK_UNSAMPLED))
        return IPRO_ROLE_UNSAMPLED;
    if (ipro_function_is_mark(profile, function, IPRO_MARK_RUNTIME))
        return IPRO_ROLE_IPRO;
    if (starts_with_any(name, mpi_setup) && !ipro_ends_with(name, "lized"))
        return IPRO_ROLE_MPI_SETUP;
    bool is_placement = ipro_ends_with(name, ", void*)"), is_libc = starts_with_any(module, libc);
    if (starts_with_any(module, allocators) || (starts_with_any(name, operators) && !is_placement) ||
        ipro_is_libc_name(name, is_libc ? allocator_names : plain_allocator_names))
        return IPRO_ROLE_ALLOCATOR;
    return is_libc && ipro_is_libc_name(name, system_call_names) ? IPRO_ROLE_SYSTEM_CALL : IPRO_ROLE_PROGRAM;
}

struct ipro_stack_role *ipro_find_roles(const struct ipro_profile *profile)
{
    static const char *const openmp[] = {"libgomp", "libomp.", "libomp-", "libiomp", NULL};
    struct ipro_stack_role *of_function = ipro_alloc(profile->functions.count, sizeof *of_function);
    for (ipro_id id = 1; id < profile->functions.count; id++) {
        const char *name = profile->functions.items[id].name;
        of_function[id].role = role_of(profile, id);
        of_function[id].is_in_team = strstr(name, "._omp_fn.") || strstr(name, "omp_outlined");
        of_function[id].is_openmps = starts_with_any(ipro_module_name(profile, id), openmp);
    }
    struct ipro_stack_role *roles = ipro_alloc(profile->stacks.count, sizeof *roles);
    roles[0].role = IPRO_ROLE_UNSAMPLED;
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++) {
        ipro_id parent = profile->stacks.items[stack].parent, function = ipro_stack_function(profile, stack);
        struct ipro_stack_role outer = roles[parent], own = of_function[function];
        bool starts_anew = !parent || outer.role == IPRO_ROLE_PROGRAM ||
                           ipro_function_is_mark(profile, function, IPRO_MARK_SIGNAL) ||
                           (own.role == IPRO_ROLE_IPRO && outer.role != IPRO_ROLE_MPI_SETUP);
        roles[stack] = starts_anew ? (struct ipro_stack_role){.role = own.role, .entry = stack} : outer;
        roles[stack].is_in_team = outer.is_in_team || own.is_in_team;
        roles[stack].is_openmps = own.is_openmps;
    }
    free(of_function);
    return roles;
}
