/* SPDX-License-Identifier: MIT */
/* What every .cali file that ipro writes is made of: nodes, the attributes that they declare, and the run's metadata.
 * Each function that writes a node gives its id. */
#ifndef IPRO_FORMATS_CALI_LINES_H
#define IPRO_FORMATS_CALI_LINES_H

#include "profile/profile.h"

#include <stdio.h>

/* The nodes that every reader knows. */
enum ipro_cali_type { IPRO_CALI_INT = 1, IPRO_CALI_UINT, IPRO_CALI_STRING, IPRO_CALI_DOUBLE = 5 };

enum ipro_cali_role { IPRO_CALI_PATH, IPRO_CALI_VALUE, IPRO_CALI_METRIC };

struct ipro_cali_name {
    const char *text; /* key */
};

struct ipro_cali_lines {
    FILE *stream;
    struct ipro_strings strings;
    size_t next_node, alias_attribute, unit_attribute, global_properties, last_global;
    IPRO_SET(struct ipro_cali_name) taken;
};

void ipro_cali_begin(struct ipro_cali_lines *lines, FILE *stream);
/* Writes the profile's metadata and notes, and releases `lines`. */
void ipro_cali_end(struct ipro_cali_lines *lines, const struct ipro_profile *profile);

/* Printable and escaped. */
void ipro_cali_write_text(FILE *stream, const char *text);
/* `parent` may be 0. */
size_t ipro_cali_node(struct ipro_cali_lines *lines, size_t attribute, const char *data, size_t parent);
/* `alias` and `unit` may be NULL. Gives 0 if the name is taken, or the heading that Hatchet would give its column. */
size_t ipro_cali_attribute(struct ipro_cali_lines *lines, const char *name, enum ipro_cali_type type,
                           enum ipro_cali_role role, const char *alias, const char *unit);
/* After all attributes. A key that is taken gets the prefix "ipro.", and a NULL text writes nothing. */
void ipro_cali_global(struct ipro_cali_lines *lines, const char *key, const char *text);

#endif
