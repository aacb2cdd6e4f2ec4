/* SPDX-License-Identifier: MIT */
/* Pieces processes together from the events of their lives. A process may have several images, one after each exec,
 * or none, and a pid may be used again. */
#ifndef IPRO_COLLECT_PROCESS_TREE_H
#define IPRO_COLLECT_PROCESS_TREE_H

#include "collect/recording.h"

struct ipro_process {
    int pid;
    int parent_pid;
    ipro_id parent;
    const char *command;
    const char *unmeasured_path; /* of the program that it last started, if no image followed */
    size_t last_image;           /* plus 1 */
    bool has_image;              /* one that was sampled */
    bool exited;
    bool reaped;
    bool reaped_by_ipro;
    bool still_running;
    uint64_t cpu_ns; /* its own, without its children's; the least it can be, where nobody saw it end */
    uint64_t children_cpu_ns;
    uint64_t reaped_cpu_ns;
    uint64_t unlisted_children_cpu_ns; /* of children_cpu_ns, what no known child accounts for */
    uint64_t outside_threads_cpu_ns;   /* used while measured, but by no measured thread */
};

struct ipro_process_tree {
    IPRO_SET(struct ipro_process) processes; /* in the order of their start */
    ipro_id *process_of_image;
};

/* Sorts the recording's events, and gives each image the end that they show. */
void ipro_process_tree_build(struct ipro_process_tree *tree, struct ipro_recording *recording);
void ipro_process_tree_free(struct ipro_process_tree *tree);

#endif
