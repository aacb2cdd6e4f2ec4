/* SPDX-License-Identifier: MIT */
/* The model's parts and their fields, as data. It drives setting a profile up, the SQL schema, writing, and checking
 * what is read, so a new part of the model is a struct and an entry here. */
#ifndef IPRO_PROFILE_SCHEMA_H
#define IPRO_PROFILE_SCHEMA_H

#include "profile/profile.h"

enum ipro_field_type { IPRO_FIELD_TEXT, IPRO_FIELD_INTEGER, IPRO_FIELD_REAL, IPRO_FIELD_REFERENCE };

struct ipro_field {
    const char *name;
    size_t offset;
    enum ipro_field_type type;
    bool required;
    const char *target; /* of a reference: this part, to an earlier item, or one listed before it */
    bool is_addition;   /* earlier files lack it */
};

enum { IPRO_MAX_FIELDS = 7 };

struct ipro_entity {
    const char *name;
    size_t set_offset;
    size_t item_bytes;
    size_t key_bytes;
    bool optional; /* its table is left out of a file when empty */
    struct ipro_field fields[IPRO_MAX_FIELDS + 1];
};

/* Both lists end with a NULL name. */
extern const struct ipro_entity ipro_entities[];

struct ipro_set *ipro_entity_set(const struct ipro_entity *entity, const struct ipro_profile *profile);
const struct ipro_entity *ipro_entity_named(const char *name);

#endif
