/* SPDX-License-Identifier: MIT */
/* JSON, through Jansson. */
#ifndef IPRO_FORMATS_READ_JSON_H
#define IPRO_FORMATS_READ_JSON_H

#include "formats/read/building.h"

#include <jansson.h>

/* Whether the input is JSON and has that key somewhere. */
bool ipro_json_has_key(const struct ipro_input *input, const char *key);
/* The next of the input's objects or arrays, which the caller releases; NULL at the end. Every number is a real, and
 * a bare NaN or Infinity an empty object. */
int ipro_json_next(struct ipro_input *input, json_t **value);
/* Has `read` read the input's only object. */
int ipro_json_read(struct ipro_input *input, int (*read)(struct ipro_input *input, json_t *root));

/* NAN and NULL where there is none. */
double ipro_json_member_number(const json_t *object, const char *key);
const char *ipro_json_member_text(const json_t *object, const char *key);
/* Those of its members that are texts, numbers or truth values. */
void ipro_json_set_facts(struct ipro_profile *profile, json_t *object);

#define ipro_bad_json(input, format, ...) \
    ipro_refuse((input)->error, "the file is damaged; copy it again, or repeat its run", "%s: " format, (input)->path, \
                ##__VA_ARGS__)

#endif
