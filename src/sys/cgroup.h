/* SPDX-License-Identifier: MIT */
/* Finding this process's cgroup for one controller. Version 1 and version 2 may each hold some of the controllers. */
#ifndef IPRO_SYS_CGROUP_H
#define IPRO_SYS_CGROUP_H

#include <stdbool.h>
#include <stddef.h>

struct ipro_cgroup {
    int version;
    char *folder;        /* for sys/sysroot.h */
    size_t mount_length; /* of the start of `folder`; the groups above that cannot be seen from here */
};

/* False if it is not mounted where this process can see it. Otherwise the caller frees `folder`. */
bool ipro_cgroup_find(struct ipro_cgroup *group, const char *controller);
/* Moves to the parent; false at the top. */
bool ipro_cgroup_ascend(struct ipro_cgroup *group);

#endif
