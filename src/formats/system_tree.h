/* SPDX-License-Identifier: MIT */
/* A profile's locations as the strict three levels that Cube and OTF2 want, each in the order of its parents. */
#ifndef IPRO_FORMATS_SYSTEM_TREE_H
#define IPRO_FORMATS_SYSTEM_TREE_H

#include "profile/profile.h"

struct ipro_system_part {
    char *name;
    size_t parent;    /* an index into the level above */
    int64_t number;   /* a thread's place in its process; a process's rank, or a number beyond all ranks */
    ipro_id location; /* 0 for one that was made up to complete a level */
};

struct ipro_system_tree {
    IPRO_VECTOR(struct ipro_system_part) nodes, processes, threads;
    uint32_t *thread_of; /* by location, for those that are used */
};

/* Holds the locations that `is_used` names, and at least one thread. A process's own values go to its first thread. */
void ipro_system_tree_build(struct ipro_system_tree *system, const struct ipro_profile *profile, const bool *is_used);
void ipro_system_tree_free(struct ipro_system_tree *system);

#endif
