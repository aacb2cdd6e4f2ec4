/* SPDX-License-Identifier: MIT */
/* Caliper's annotation interface, recorded by ipro. Link with `pkg-config --cflags --libs ipro-caliper`. */
#ifndef IPRO_CALIPER_CALI_H
#define IPRO_CALIPER_CALI_H

#include "cali_definitions.h"

#ifdef __cplusplus
extern "C" {
#endif

void cali_init(void) IPRO_CALI_(init);
int cali_is_initialized(void) IPRO_CALI_(is_initialized);
const char *cali_caliper_version(void) IPRO_CALI_(caliper_version);
/* Has nothing to do: what is recorded is in the spool at once. */
void cali_flush(int options) IPRO_CALI_(flush);
/* Caliper's low-level settings, which ipro lacks. The first one says so. */
void cali_config_set(const char *key, const char *value) IPRO_CALI_(config_set);
void cali_config_allow_read_env(int is_allowed) IPRO_CALI_(config_allow_read_env);
void cali_config_preset(const char *key, const char *value) IPRO_CALI_(config_preset);

/* All three kinds are regions. */
void cali_begin_region(const char *name) IPRO_CALI_(begin_region);
void cali_end_region(const char *name) IPRO_CALI_(end_region);
void cali_begin_phase(const char *name) IPRO_CALI_(begin_phase);
void cali_end_phase(const char *name) IPRO_CALI_(end_phase);
void cali_begin_comm_region(const char *name) IPRO_CALI_(begin_comm_region);
void cali_end_comm_region(const char *name) IPRO_CALI_(end_comm_region);
const char *cali_get_current_region_or(const char *otherwise) IPRO_CALI_(get_current_region_or);

extern cali_id_t cali_loop_attr_id IPRO_CALI_(loop_attr_id);
extern cali_id_t cali_region_attr_id IPRO_CALI_(region_attr_id);
extern cali_id_t cali_annotation_attr_id IPRO_CALI_(annotation_attr_id);
extern cali_id_t cali_phase_attr_id IPRO_CALI_(phase_attr_id);

/* A name that is taken keeps its type and properties. */
cali_id_t cali_create_attribute(const char *name, cali_attr_type type, int properties) IPRO_CALI_(create_attribute);
cali_id_t cali_find_attribute(const char *name) IPRO_CALI_(find_attribute);
cali_id_t cali_make_loop_iteration_attribute(const char *loop) IPRO_CALI_(make_loop_iteration_attribute);
const char *cali_attribute_name(cali_id_t attribute) IPRO_CALI_(attribute_name);
cali_attr_type cali_attribute_type(cali_id_t attribute) IPRO_CALI_(attribute_type);
int cali_attribute_properties(cali_id_t attribute) IPRO_CALI_(attribute_properties);

/* `begin` adds a value to an attribute, `set` replaces the last one, and `end` takes it away. */
void cali_begin(cali_id_t attribute) IPRO_CALI_(begin);
void cali_begin_int(cali_id_t attribute, int value) IPRO_CALI_(begin_int);
void cali_begin_double(cali_id_t attribute, double value) IPRO_CALI_(begin_double);
void cali_begin_string(cali_id_t attribute, const char *value) IPRO_CALI_(begin_string);
void cali_set(cali_id_t attribute, const void *value, size_t bytes) IPRO_CALI_(set);
void cali_set_int(cali_id_t attribute, int value) IPRO_CALI_(set_int);
void cali_set_double(cali_id_t attribute, double value) IPRO_CALI_(set_double);
void cali_set_string(cali_id_t attribute, const char *value) IPRO_CALI_(set_string);
void cali_end(cali_id_t attribute) IPRO_CALI_(end);

void cali_begin_byname(const char *attribute) IPRO_CALI_(begin_byname);
void cali_begin_int_byname(const char *attribute, int value) IPRO_CALI_(begin_int_byname);
void cali_begin_double_byname(const char *attribute, double value) IPRO_CALI_(begin_double_byname);
void cali_begin_string_byname(const char *attribute, const char *value) IPRO_CALI_(begin_string_byname);
void cali_set_int_byname(const char *attribute, int value) IPRO_CALI_(set_int_byname);
void cali_set_double_byname(const char *attribute, double value) IPRO_CALI_(set_double_byname);
void cali_set_string_byname(const char *attribute, const char *value) IPRO_CALI_(set_string_byname);
void cali_end_byname(const char *attribute) IPRO_CALI_(end_byname);

/* The run's metadata. */
void cali_set_global_int_byname(const char *key, int value) IPRO_CALI_(set_global_int_byname);
void cali_set_global_uint_byname(const char *key, uint64_t value) IPRO_CALI_(set_global_uint_byname);
void cali_set_global_double_byname(const char *key, double value) IPRO_CALI_(set_global_double_byname);
void cali_set_global_string_byname(const char *key, const char *value) IPRO_CALI_(set_global_string_byname);

#ifdef __cplusplus
}

/* Programs rely on getting these through this header. */
#include <iostream>
#include <map>
#include <string>
#endif

#include "cali_macros.h"

#endif
