/* SPDX-License-Identifier: MIT */
/* Tells from the names on a stack what kind of work it is. */
#ifndef IPRO_ANALYSIS_VERDICT_ROLES_H
#define IPRO_ANALYSIS_VERDICT_ROLES_H

#include "profile/profile.h"

enum ipro_role {
    IPRO_ROLE_PROGRAM,
    IPRO_ROLE_ALLOCATOR,
    IPRO_ROLE_SYSTEM_CALL,
    IPRO_ROLE_MPI_SETUP, /* MPI_Init and MPI_Finalize */
    IPRO_ROLE_IPRO,
    IPRO_ROLE_UNSAMPLED,
};

struct ipro_stack_role {
    enum ipro_role role;
    ipro_id entry;   /* the stack that ends in the frame that gave it that role */
    bool is_in_team; /* under the body of an OpenMP parallel region, if that has a name */
    bool is_openmps; /* it ends in OpenMP's runtime */
};

/* For each stack. The caller frees it. */
struct ipro_stack_role *ipro_find_roles(const struct ipro_profile *profile);

/* Whether `name`, without what glibc puts around it as in __GI___libc_read, is one of the words of `list`. */
bool ipro_is_libc_name(const char *name, const char *list);

#endif
