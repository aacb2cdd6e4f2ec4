/* SPDX-License-Identifier: MIT */
/* What `ipro info` shows, for a program to ask. pkg-config ipro-machine; in CMake, ipro::machine.
 *
 * The library allocates every struct, and members are only ever appended, so a program keeps working with a later
 * library. What is not known is NULL for a text, IPRO_MACHINE_UNKNOWN for an integer and NaN for a double. */
#ifndef IPRO_MACHINE_H
#define IPRO_MACHINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define IPRO_MACHINE_UNKNOWN INT64_C(-1)
#define IPRO_MACHINE_UNLIMITED INT64_MAX

/* All the caches that are alike. */
struct ipro_machine_cache {
    const char *name; /* L1d, L1i, L2 */
    const char *type; /* data, instruction or unified */
    int64_t level;
    int64_t size_bytes; /* of one */
    int64_t line_bytes;
    int64_t ways;
    int64_t instances;
    int64_t shared_by_cpus;
};

struct ipro_machine_node {
    int64_t number;
    const char *cpus; /* the nearest, as in "0-3,8-11" */
    int64_t memory_bytes;
};

struct ipro_machine_gpu {
    const char *name;
    const char *vendor;
    const char *address; /* on the PCI bus */
    const char *pci_id;  /* vendor:device */
    const char *driver;
    int64_t memory_bytes;
    int64_t node;
};

/* A CPU is a hardware thread. */
struct ipro_machine {
    size_t size; /* of this struct in the library: an earlier one lacks the members past it */

    const char *processor;
    const char *vendor;
    const char *code_name;
    const char *microarchitecture;
    int64_t family;         /* on AArch64, the architecture */
    int64_t model;          /* on AArch64, the part number */
    int64_t stepping;       /* on AArch64, 16 times the variant plus the revision */
    int64_t dispatch_width; /* operations that a core can rename and dispatch in a cycle */
    const char *features;   /* the kernel's names, separated by spaces */

    /* The whole machine, whether this process may use it or not */
    int64_t sockets;
    int64_t cores;
    int64_t cpus;
    int64_t cache_count;
    const struct ipro_machine_cache *const *caches;
    int64_t node_count;
    const struct ipro_machine_node *const *nodes;
    int64_t gpu_count;
    const struct ipro_machine_gpu *const *gpus;
    int64_t memory_bytes;
    int64_t page_bytes;
    int64_t huge_page_bytes;

    const char *kernel;
    const char *distribution;
    const char *triple;   /* that ipro was built for */
    const char *compiler; /* that built ipro */

    /* What this process may use */
    const char *affinity; /* of all its threads together */
    int64_t allowed_cpus;
    int64_t allowed_cores;
    const char *allowed_nodes;
    int64_t cgroup_version;
    double cpu_quota;           /* so many CPUs' time, or infinity */
    int64_t memory_limit_bytes; /* these two are the cgroup's too, and may be IPRO_MACHINE_UNLIMITED */
    int64_t task_limit;
    int64_t available_bytes; /* the least that free memory, the cgroup and ulimit leave */
};

/* Reads the machine as it is now, and never gives NULL. No other thread may use the environment meanwhile; it is
 * as before when the call returns. */
const struct ipro_machine *ipro_machine_read(void);
/* Frees all that it points to as well. Accepts NULL. */
void ipro_machine_free(const struct ipro_machine *machine);

/* `member` is the address of one, as in &machine->code_name or &machine->caches[0]->ways. NULL if it is known. */
const char *ipro_machine_why_unknown(const struct ipro_machine *machine, const void *member);
/* 1 if it is among the features, as "avx2" or "sve" may be, and else 0. */
int ipro_machine_has_feature(const struct ipro_machine *machine, const char *feature);

#ifdef __cplusplus
}
#endif

#endif
