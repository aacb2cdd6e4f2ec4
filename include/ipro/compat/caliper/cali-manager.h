/* SPDX-License-Identifier: MIT */
/* Caliper's ConfigManager: new, add, start, the work, flush, delete. Only flush writes output. */
#ifndef IPRO_CALIPER_MANAGER_H
#define IPRO_CALIPER_MANAGER_H

#include "cali_definitions.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    void *addr;
    int idtor;
} cali_ConfigManager, cali_SHROUD_capsule_data;

/* A text of `elem_len` bytes and a NUL at addr.ccharp. Free it with cali_SHROUD_memory_destructor(&text.cxx). */
typedef struct {
    cali_SHROUD_capsule_data cxx;
    union {
        const void *base;
        const char *ccharp;
    } addr;
    size_t elem_len;
    size_t size;
} cali_SHROUD_array;

#define IPRO_CALI_MANAGER_(result, name, ...) \
    result cali_ConfigManager_##name(__VA_ARGS__) IPRO_CALI_(ConfigManager_##name)

cali_ConfigManager *cali_ConfigManager_new(cali_ConfigManager *manager) IPRO_CALI_(ConfigManager_new);
void cali_ConfigManager_delete(cali_ConfigManager *manager) IPRO_CALI_(ConfigManager_delete);
IPRO_CALI_MANAGER_(void, add, cali_ConfigManager *manager, const char *configuration);
IPRO_CALI_MANAGER_(void, set_default_parameter, cali_ConfigManager *manager, const char *option, const char *value);
IPRO_CALI_MANAGER_(void, set_default_parameter_for_config, cali_ConfigManager *manager, const char *recipe,
                   const char *option, const char *value);
/* ipro has no recipes or options of the user's own. Each of these says so. */
IPRO_CALI_MANAGER_(void, add_config_spec, cali_ConfigManager *manager, const char *json);
IPRO_CALI_MANAGER_(void, add_option_spec, cali_ConfigManager *manager, const char *json);
IPRO_CALI_MANAGER_(bool, error, cali_ConfigManager *manager);
IPRO_CALI_MANAGER_(void, error_msg_bufferify, cali_ConfigManager *manager, cali_SHROUD_array *message);
IPRO_CALI_MANAGER_(void, start, cali_ConfigManager *manager);
IPRO_CALI_MANAGER_(void, stop, cali_ConfigManager *manager);
IPRO_CALI_MANAGER_(void, flush, cali_ConfigManager *manager);
void cali_SHROUD_memory_destructor(cali_SHROUD_capsule_data *memory) IPRO_CALI_(SHROUD_memory_destructor);

/* These two are for ConfigManager.h. */
void ipro_cali_ConfigManager_add_sharing(cali_ConfigManager *manager, const char *configuration,
                                         void (*take)(void *taker, const char *key, const char *value), void *taker)
    IPRO_CALI_(ConfigManager_add_sharing);
/* NULL past the last. */
const char *ipro_cali_recipe(size_t index, const char **description, const char **options) IPRO_CALI_(recipe);

#ifdef __cplusplus
}

#include "ConfigManager.h"
#endif

#endif
