/* SPDX-License-Identifier: MIT */
/* Caliper's attributes. The values of a nested one are regions, those of a global one metadata, and those of a loop's
 * count its iterations. Any other has no place in a tree of regions, and its values are not kept. */
#include "libipro/caliper/regions.h"

#include "libipro/helper.h"

#include <caliper/cali.h>
#include <stdio.h>
#include <stdlib.h>

#define ITERATION_PREFIX "iteration#"

enum { MAX_ATTRIBUTES = 4096, LOOP = 1, REGION = 2, PHASE = 3, LAST_BUILT_IN = 5 };

struct attribute {
    const char *name;
    cali_attr_type type;
    int properties;
    bool counts_iterations;
};

#define NESTED(name) \
    &(const struct attribute) \
    { \
        name, CALI_TYPE_STRING, CALI_ATTR_NESTED, false \
    }
static const struct attribute *_Atomic attributes[MAX_ATTRIBUTES] = {
    [IPRO_CALI_ITERATION_] = &(const struct attribute){ITERATION_PREFIX, CALI_TYPE_INT, CALI_ATTR_ASVALUE, true},
    [LOOP] = NESTED("loop"),
    [REGION] = NESTED("region"),
    [PHASE] = NESTED("phase"),
    NESTED("comm.region"),
    [LAST_BUILT_IN] = NESTED("function"),
};

cali_id_t cali_loop_attr_id = LOOP, cali_region_attr_id = REGION, cali_annotation_attr_id = REGION,
          cali_phase_attr_id = PHASE;

static const struct attribute *attribute_of(cali_id_t id)
{
    static const struct attribute none;
    const struct attribute *attribute = id < MAX_ATTRIBUTES ? attributes[id] : NULL;
    return attribute ? attribute : &none;
}

/* Its place, or else the first that is free. */
static cali_id_t place_of(const char *name)
{
    cali_id_t id = 0;
    while (id < MAX_ATTRIBUTES && attributes[id] && strcmp(attributes[id]->name, name) != 0)
        id++;
    return id;
}

cali_id_t cali_find_attribute(const char *name)
{
    cali_id_t id = place_of(name);
    return attribute_of(id)->name && strcmp(attribute_of(id)->name, name) == 0 ? id : CALI_INV_ID;
}

cali_id_t cali_create_attribute(const char *name, cali_attr_type type, int properties)
{
    static atomic_flag has_said = ATOMIC_FLAG_INIT;
    cali_id_t id = cali_find_attribute(name);
    struct attribute *made = id == CALI_INV_ID ? malloc(sizeof *made + strlen(name) + 1) : NULL;
    if (!made)
        return id;
    *made = (struct attribute){memcpy(made + 1, name, strlen(name) + 1), type, properties,
                               strncmp(name, ITERATION_PREFIX, strlen(ITERATION_PREFIX)) == 0};
    while ((id = place_of(name)) < MAX_ATTRIBUTES) {
        const struct attribute *held = NULL;
        if (atomic_compare_exchange_strong(&attributes[id], &held, made))
            return id;
        if (strcmp(held->name, name) == 0)
            break;
    }
    free(made);
    if (id == MAX_ATTRIBUTES && !atomic_flag_test_and_set(&has_said))
        ipro_helper_say("there is room for %d attributes; '%s' and later ones are ignored.", MAX_ATTRIBUTES, name);
    return id < MAX_ATTRIBUTES ? id : CALI_INV_ID;
}

cali_id_t cali_make_loop_iteration_attribute(const char *loop)
{
    char name[256];
    snprintf(name, sizeof name, ITERATION_PREFIX "%s", loop);
    return cali_create_attribute(name, CALI_TYPE_INT, CALI_ATTR_ASVALUE);
}

const char *cali_attribute_name(cali_id_t attribute)
{
    return attribute_of(attribute)->name;
}

cali_attr_type cali_attribute_type(cali_id_t attribute)
{
    return attribute_of(attribute)->type;
}

int cali_attribute_properties(cali_id_t attribute)
{
    return attribute_of(attribute)->properties;
}

static uint64_t source_of(cali_id_t id)
{
    if (id > LAST_BUILT_IN)
        return (uint64_t)attribute_of(id) | IPRO_SOURCE_UNALIGNED;
    return id == LOOP ? IPRO_SOURCE_CALIPER | IPRO_SOURCE_LOOP : IPRO_SOURCE_CALIPER;
}

/* `text` is NULL for a number. */
IPRO_EXPORT void ipro_cali_give(cali_id_t id, const char *text, double number, bool replaces);
IPRO_EXPORT void ipro_cali_give(cali_id_t id, const char *text, double number, bool replaces)
{
    const struct attribute *attribute = attribute_of(id);
    const struct ipro_recorder *recorder = attribute->counts_iterations ? ipro_caliper_recorder() : NULL;
    char digits[32];
    if (recorder)
        recorder->iteration();
    if (attribute->properties & CALI_ATTR_GLOBAL)
        ipro_library_describe(attribute->name, strlen(attribute->name), text, text ? strlen(text) : 0, number);
    if (!(attribute->properties & CALI_ATTR_NESTED))
        return;
    if (!text && attribute->type == CALI_TYPE_BOOL)
        text = number != 0 ? "true" : "false";
    if (!text)
        snprintf(digits, sizeof digits, "%.15g", number);
    if (replaces)
        ipro_caliper_end(source_of(id), NULL);
    ipro_caliper_begin(text ? text : digits, source_of(id));
}

void cali_end(cali_id_t attribute)
{
    if (attribute_of(attribute)->properties & CALI_ATTR_NESTED)
        ipro_caliper_end(source_of(attribute), attribute == LOOP ? "a Caliper loop" : attribute_of(attribute)->name);
}

void cali_end_byname(const char *attribute)
{
    cali_end(cali_find_attribute(attribute));
}

void cali_begin(cali_id_t attribute)
{
    ipro_cali_give(attribute, "true", 0, false);
}

void cali_begin_byname(const char *attribute)
{
    cali_begin(cali_create_attribute(attribute, CALI_TYPE_BOOL, CALI_ATTR_DEFAULT));
}

#define DEFINE_VERB(verb, replaces, kind, type, code, text, number) \
    void cali_##verb##_##kind(cali_id_t attribute, type value) \
    { \
        ipro_cali_give(attribute, text, number, replaces); \
    } \
    void cali_##verb##_##kind##_byname(const char *attribute, type value) \
    { \
        cali_##verb##_##kind(cali_create_attribute(attribute, code, CALI_ATTR_DEFAULT), value); \
    }
#define DEFINE_GLOBAL(kind, type, text, bytes, number) \
    void cali_set_global_##kind##_byname(const char *key, type value) \
    { \
        ipro_library_describe(key, strlen(key), text, bytes, number); \
    }
#define DEFINE_VERBS(...) DEFINE_VERB(begin, false, __VA_ARGS__) DEFINE_VERB(set, true, __VA_ARGS__)

DEFINE_VERBS(int, int, CALI_TYPE_INT, NULL, value)
DEFINE_VERBS(double, double, CALI_TYPE_DOUBLE, NULL, value)
DEFINE_VERBS(string, const char *, CALI_TYPE_STRING, value, 0)
DEFINE_GLOBAL(int, int, NULL, 0, value)
DEFINE_GLOBAL(double, double, NULL, 0, value)
DEFINE_GLOBAL(string, const char *, value, strlen(value), 0)

/* A hash or an id is kept as text where a report would round it. */
void cali_set_global_uint_byname(const char *key, uint64_t value)
{
    char digits[24];
    int bytes = snprintf(digits, sizeof digits, "%ju", (uintmax_t)value);
    ipro_library_describe(key, strlen(key), value >> 53 ? digits : NULL, (size_t)bytes, (double)value);
}

static double number_in(cali_attr_type type, const void *value, size_t bytes)
{
    union {
        int32_t i32;
        int64_t i64;
        uint64_t u64;
        double real;
    } given = {.u64 = 0};
    memcpy(&given, value, bytes < sizeof given ? bytes : sizeof given);
    if (type == CALI_TYPE_INT)
        return bytes == sizeof given.i32 ? given.i32 : (double)given.i64;
    return type == CALI_TYPE_DOUBLE ? given.real : (double)given.u64;
}

IPRO_EXPORT void ipro_cali_give_bytes(cali_id_t attribute, const void *value, size_t bytes, bool replaces);
IPRO_EXPORT void ipro_cali_give_bytes(cali_id_t attribute, const void *value, size_t bytes, bool replaces)
{
    cali_attr_type type = attribute_of(attribute)->type;
    char *text = type == CALI_TYPE_STRING ? strndup(value, bytes) : NULL;
    ipro_cali_give(attribute, text, text ? 0 : number_in(type, value, bytes), replaces);
    free(text);
}

void cali_set(cali_id_t attribute, const void *value, size_t bytes)
{
    ipro_cali_give_bytes(attribute, value, bytes, true);
}
