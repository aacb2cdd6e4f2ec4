/* SPDX-License-Identifier: MIT */
/* Caliper's types and constants. */
#ifndef IPRO_CALIPER_DEFINITIONS_H
#define IPRO_CALIPER_DEFINITIONS_H

#include "caliper-config.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The symbols have names of their own, so that a process may hold Caliper itself too. */
#define IPRO_CALI_(name) __asm__("ipro_cali_" #name) __attribute__((visibility("default")))

typedef uint64_t cali_id_t;
#define CALI_INV_ID (~(cali_id_t)0)
#define IPRO_CALI_ITERATION_ ((cali_id_t)0) /* an attribute that counts iterations of the innermost loop */

typedef enum {
    CALI_TYPE_INV,
    CALI_TYPE_USR,
    CALI_TYPE_INT,
    CALI_TYPE_UINT,
    CALI_TYPE_STRING,
    CALI_TYPE_ADDR,
    CALI_TYPE_DOUBLE,
    CALI_TYPE_BOOL,
    CALI_TYPE_TYPE,
    CALI_TYPE_PTR
} cali_attr_type;

/* Only NESTED, which makes each value a region, and GLOBAL, which makes it metadata, have an effect. */
typedef enum {
    CALI_ATTR_DEFAULT = 0,
    CALI_ATTR_ASVALUE = 1,
    CALI_ATTR_NOMERGE = 2,
    CALI_ATTR_SCOPE_PROCESS = 12,
    CALI_ATTR_SCOPE_THREAD = 20,
    CALI_ATTR_SKIP_EVENTS = 64,
    CALI_ATTR_HIDDEN = 128,
    CALI_ATTR_NESTED = 256,
    CALI_ATTR_GLOBAL = 512,
    CALI_ATTR_UNALIGNED = 1024,
    CALI_ATTR_AGGREGATABLE = 2048,
    CALI_ATTR_LEVEL_1 = 1 << 16,
    CALI_ATTR_LEVEL_2 = 2 << 16,
    CALI_ATTR_LEVEL_3 = 3 << 16,
    CALI_ATTR_LEVEL_4 = 4 << 16,
    CALI_ATTR_LEVEL_5 = 5 << 16,
    CALI_ATTR_LEVEL_6 = 6 << 16,
    CALI_ATTR_LEVEL_7 = 7 << 16
} cali_attr_properties;

typedef enum { CALI_FLUSH_CLEAR_BUFFERS = 1 } cali_flush_opt;

#endif
