/* SPDX-License-Identifier: MIT */
/* What lies behind the public struct ipro_machine, and the parts that fill it. */
#ifndef IPRO_INFO_DESCRIPTION_H
#define IPRO_INFO_DESCRIPTION_H

#include "base/strings.h"

#include <ipro/machine.h>

struct ipro_unknown {
    const void *member;
    const char *reason;
};

struct ipro_description {
    struct ipro_machine machine; /* first, so that each is found from the other */
    IPRO_VECTOR(struct ipro_machine_cache *) caches;
    IPRO_VECTOR(struct ipro_machine_node *) nodes;
    IPRO_VECTOR(struct ipro_machine_gpu *) gpus;
    IPRO_VECTOR(struct ipro_unknown) unknowns;
    struct ipro_strings strings;
};

/* The reason is kept if the text is NULL or the number NAN or negative. Texts and reasons are copied. */
void ipro_describe_text(struct ipro_description *description, const char **member, const char *text,
                        const char *reason);
/* The same, and frees `text`. */
void ipro_describe_owned(struct ipro_description *description, const char **member, char *text, const char *reason);
void ipro_describe_number(struct ipro_description *description, int64_t *member, double number, const char *reason);
/* For a number that cannot be 0, which is how hwloc and the kernel say that they do not know it. */
void ipro_describe_size(struct ipro_description *description, int64_t *member, double number, const char *reason);
void ipro_describe_unknown(struct ipro_description *description, const void *member, const char *reason);

void ipro_describe_processor(struct ipro_description *description);
void ipro_describe_layout(struct ipro_description *description);
void ipro_describe_system(struct ipro_description *description);
void ipro_describe_limits(struct ipro_description *description);
void ipro_describe_gpus(struct ipro_description *description);

#endif
