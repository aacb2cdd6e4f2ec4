/* SPDX-License-Identifier: MIT */
/* The kinds of MPI library. They differ only in a few constants, so a new kind is a row here. */
#include "runtime/late.h"
#include "runtime/mpi/mpi.h"

#include <stdlib.h>
#include <string.h>

enum { VERSION_BYTES = 8192 }; /* the largest MPI_MAX_LIBRARY_VERSION_STRING */

/* A handle is the address of `variable`, or else `value`. */
struct constant {
    const char *variable;
    long value;
};

static const struct kind {
    const char *name;     /* for IPRO_MPI */
    const char *words[5]; /* any of which, in MPI_Get_library_version's text, shows it */
    size_t handle_bytes;
    struct constant world;
    struct constant byte_type;
    long in_place;
    long status_ignore;
    long status_bytes;
    int source_index;
    int no_process;
} kinds[] = {
    {"openmpi",
     {"Open MPI", "Spectrum MPI"},
     sizeof(void *),
     {"ompi_mpi_comm_world", 0},
     {"ompi_mpi_byte", 0},
     1,
     0,
     24,
     0,
     -2},
    {"mpich",
     {"MPICH", "MVAPICH", "Intel(R) MPI", "ParaStation"},
     sizeof(int),
     {NULL, 0x44000000},
     {NULL, 0x4c00010d},
     -1,
     1,
     20,
     2,
     -1},
};

struct ipro_mpi_library ipro_mpi;

#define FIND(name, caller) \
    __extension__({ \
        static struct ipro_late_symbol symbol_ = {.text = (name)}; \
        ipro_late_find(&symbol_, caller); \
    })

/* These name the library behind them, but have handles of their own. */
static bool translates_handles(const char *version, const void *caller)
{
    int major = -1, (*standard_abi)(int *, int *) = (__typeof__(standard_abi))FIND("PMPI_Abi_get_version", caller);
    if (standard_abi)
        standard_abi(&major, &(int){0});
    return major > 0 || strstr(version, "MPItrampoline") || strstr(version, "Wi4MPI");
}

static const struct kind *kind_of(const char *version)
{
    const char *declared = getenv("IPRO_MPI");
    for (const struct kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
        if (declared && strcmp(declared, kind->name) == 0)
            return kind;
        for (const char *const *word = kind->words; !declared && *word; word++)
            if (strstr(version, *word))
                return kind;
    }
    return NULL;
}

static long value_of(struct constant constant, struct ipro_late_symbol *symbol, const void *caller)
{
    *symbol = (struct ipro_late_symbol){.text = constant.variable, .is_variable = true};
    return constant.variable ? (long)ipro_late_find(symbol, caller) : constant.value;
}

static bool find_functions(const void *caller)
{
    bool has_all = true;
#define TAKE(member, name) \
    has_all &= (ipro_mpi.member = (__typeof__(ipro_mpi.member))FIND("PMPI_" name, caller)) != NULL
    TAKE(type_size, "Type_size_x");
    TAKE(get_count, "Get_count");
    TAKE(get_elements, "Get_elements_x");
    TAKE(test_cancelled, "Test_cancelled");
    TAKE(comm_rank, "Comm_rank");
    TAKE(comm_size, "Comm_size");
    TAKE(comm_test_inter, "Comm_test_inter");
    TAKE(comm_remote_size, "Comm_remote_size");
    TAKE(comm_group, "Comm_group");
    TAKE(comm_remote_group, "Comm_remote_group");
    TAKE(win_get_group, "Win_get_group");
    TAKE(translate_ranks, "Group_translate_ranks");
    TAKE(group_free, "Group_free");
    TAKE(allgather, "Allgather");
    return has_all;
}

bool ipro_mpi_identify(const void *caller, char name[IPRO_MPI_LIBRARY_BYTES])
{
    static char version[VERSION_BYTES + 1];
    static struct ipro_late_symbol variables[2];
    int (*get_version)(char *, int *) = (__typeof__(get_version))FIND("PMPI_Get_library_version", caller);
    if (get_version)
        get_version(version, &(int){0});
    for (size_t i = 0; i < IPRO_MPI_LIBRARY_BYTES - 1 && version[i] && version[i] != '\n' && version[i] != ','; i++)
        name[i] = (char)(version[i] == '\t' ? ' ' : version[i]);
    const struct kind *kind = kind_of(version);
    if (!kind || translates_handles(version, caller) || !find_functions(caller))
        return false;
    ipro_mpi.handle_bytes = kind->handle_bytes;
    ipro_mpi.world = value_of(kind->world, &variables[0], caller);
    ipro_mpi.byte_type = value_of(kind->byte_type, &variables[1], caller);
    ipro_mpi.in_place = kind->in_place;
    ipro_mpi.status_ignore = kind->status_ignore;
    ipro_mpi.status_bytes = kind->status_bytes;
    ipro_mpi.source_index = kind->source_index;
    ipro_mpi.no_process = kind->no_process;
    return ipro_mpi.world && ipro_mpi.byte_type && ipro_mpi.comm_rank(ipro_mpi.world, &ipro_mpi.rank) == 0 &&
           ipro_mpi.comm_size(ipro_mpi.world, &ipro_mpi.size) == 0;
}

static _Atomic uint32_t group_generation = 1;

void ipro_mpi_forget_groups(void)
{
    group_generation++;
}

uint32_t ipro_mpi_group_generation(void)
{
    return group_generation;
}

static int translate(long handle, bool is_window, int rank)
{
    long group = 0, world_group = 0;
    int is_inter = 0, world_rank = -1;
    if (!is_window)
        ipro_mpi.comm_test_inter(handle, &is_inter);
    if ((is_window  ? ipro_mpi.win_get_group
         : is_inter ? ipro_mpi.comm_remote_group
                    : ipro_mpi.comm_group)(handle, &group) != 0)
        return -1;
    if (ipro_mpi.comm_group(ipro_mpi.world, &world_group) == 0) {
        ipro_mpi.translate_ranks(group, 1, &rank, world_group, &world_rank);
        ipro_mpi.group_free(&world_group);
    }
    ipro_mpi.group_free(&group);
    return world_rank;
}

int ipro_mpi_world_rank(long group, bool is_window, int rank)
{
    enum { CACHE_BITS = 12 };
    static _Atomic uint64_t cache[1 << CACHE_BITS]; /* a check in the upper half, and the rank in the lower */
    group = ipro_mpi_handle(group);
    if (rank < 0 || (!is_window && group == ipro_mpi.world))
        return rank;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t key = ((uint64_t)group * odd ^ (uint64_t)group_generation << 32 ^ (uint32_t)rank) * odd;
    key = (key ^ key >> 29) * odd;
    _Atomic uint64_t *entry = &cache[key >> (64 - CACHE_BITS)];
    uint64_t known = atomic_load_explicit(entry, memory_order_relaxed), check = (key >> 20 | 1) << 32;
    if ((known ^ check) >> 32) {
        known = check | (uint32_t)translate(group, is_window, rank);
        atomic_store_explicit(entry, known, memory_order_relaxed);
    }
    return (int)(uint32_t)known;
}
