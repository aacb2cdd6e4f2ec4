/* SPDX-License-Identifier: MIT */
/* Caliper's macros. A loop's `id` only ties its macros together. */
#ifndef IPRO_CALIPER_MACROS_H
#define IPRO_CALIPER_MACROS_H

#include "cali.h"

#define CALI_MARK_BEGIN(name) cali_begin_region(name)
#define CALI_MARK_END(name) cali_end_region(name)
#define CALI_MARK_FUNCTION_BEGIN CALI_MARK_BEGIN(__func__)
#define CALI_MARK_FUNCTION_END CALI_MARK_END(__func__)
#define CALI_MARK_PHASE_BEGIN(name) cali_begin_phase(name)
#define CALI_MARK_PHASE_END(name) cali_end_phase(name)
#define CALI_MARK_COMM_REGION_BEGIN(name) cali_begin_comm_region(name)
#define CALI_MARK_COMM_REGION_END(name) cali_end_comm_region(name)
/* Not a block, since the statement may declare something. */
#define CALI_WRAP_STATEMENT(name, ...) \
    CALI_MARK_BEGIN(name); \
    __VA_ARGS__; \
    CALI_MARK_END(name)

#define CALI_MARK_LOOP_BEGIN(id, name) cali_begin_string(cali_loop_attr_id, name)
#define CALI_MARK_ITERATION_BEGIN(id, number) cali_begin_int(IPRO_CALI_ITERATION_, (int)(number))
#define CALI_MARK_ITERATION_END(id) ((void)0)
#define CALI_MARK_LOOP_END(id) cali_end(cali_loop_attr_id)

#ifdef __cplusplus
#include "Annotation.h"

#define IPRO_CALI_JOIN_(left, right) left##right
#define IPRO_CALI_GUARD_(counter) IPRO_CALI_JOIN_(ipro_cali_guard_, counter)
#define CALI_CXX_MARK_FUNCTION const ::cali::Function IPRO_CALI_GUARD_(__COUNTER__)(__func__)
#define CALI_CXX_MARK_SCOPE(name) \
    const ::cali::ScopeAnnotation IPRO_CALI_GUARD_(__COUNTER__) \
    { \
        name \
    }
#define CALI_CXX_MARK_LOOP_BEGIN(id, name) \
    ::cali::Loop ipro_cali_loop_##id \
    { \
        name \
    }
#define CALI_CXX_MARK_LOOP_ITERATION(id, number) ipro_cali_loop_##id.iteration(static_cast<int>(number))
#define CALI_CXX_MARK_LOOP_END(id) ipro_cali_loop_##id.end()
#endif

#endif
