/* SPDX-License-Identifier: MIT */
/* The functions of ipro.h that mark something: each hands on to the recorder, if there is one. */
#include "libipro/library.h"

#include <ipro/pop.h>
#include <string.h>

#undef ipro_begin
#undef ipro_end

static inline const struct ipro_recorder *recorder_if_on(void)
{
    const struct ipro_recorder *recorder = atomic_load_explicit(&ipro_chosen_recorder, memory_order_acquire);
    return __builtin_expect(recorder != NULL, 1) ? recorder : ipro_library_recorder();
}

static inline unsigned begin(const char *name, size_t bytes, uint64_t source)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    return recorder ? recorder->begin(name ? name : "", name ? bytes : 0, source) : 0;
}

IPRO_EXPORT unsigned ipro_begin_sized(const char *name, size_t bytes)
{
    return begin(name, bytes, IPRO_SOURCE_OWN);
}

IPRO_EXPORT unsigned ipro_loop_begin_sized(const char *name, size_t bytes)
{
    return begin(name, bytes, IPRO_SOURCE_LOOP);
}

IPRO_EXPORT void ipro_end_sized(const char *name, size_t bytes)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    if (recorder)
        recorder->end(name ? name : "", name ? bytes : 0);
}

IPRO_EXPORT void ipro_end_visit(unsigned visit)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    if (recorder)
        recorder->end_visit(visit);
}

IPRO_EXPORT void ipro_begin(const char *name)
{
    IPRO_BEGIN(name);
}

IPRO_EXPORT void ipro_end(const char *name)
{
    IPRO_END(name);
}

IPRO_EXPORT void ipro_loop_begin(const char *name)
{
    IPRO_LOOP_BEGIN(name);
}

IPRO_EXPORT void ipro_loop_end(const char *name)
{
    IPRO_LOOP_END(name);
}

IPRO_EXPORT void ipro_iteration(void)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    if (recorder)
        recorder->iteration();
}

IPRO_EXPORT void ipro_count(const char *name, double amount)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    if (recorder)
        recorder->count(name ? name : "", ipro_length_(name), amount);
}

IPRO_EXPORT void ipro_work(double bytes, double flops, double items)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    if (recorder)
        recorder->work(bytes, flops, items);
}

IPRO_EXPORT void ipro_meta(const char *key, const char *text)
{
    if (key && text)
        ipro_library_describe(key, strlen(key), text, strlen(text), 0);
}

IPRO_EXPORT void ipro_meta_number(const char *key, double number)
{
    if (key)
        ipro_library_describe(key, strlen(key), NULL, 0, number);
}

IPRO_EXPORT void ipro_pause(void)
{
    ipro_library_pause(true);
}

IPRO_EXPORT void ipro_resume(void)
{
    ipro_library_pause(false);
}

IPRO_EXPORT int ipro_is_recording(void)
{
    return recorder_if_on() != NULL;
}

IPRO_EXPORT int ipro_read_sized(const char *name, size_t bytes, struct ipro_figures *figures, size_t figures_bytes)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    struct ipro_figures known;
    memset(figures, 0, figures_bytes);
    if (!recorder || !recorder->read(name ? name : "", name ? bytes : 0, &known))
        return 0;
    memcpy(figures, &known, figures_bytes < sizeof known ? figures_bytes : sizeof known);
    return 1;
}

IPRO_EXPORT int ipro_pop_read_sized(const char *region, enum ipro_pop_scope scope, struct ipro_pop *pop,
                                    size_t pop_bytes)
{
    const struct ipro_recorder *recorder = recorder_if_on();
    struct ipro_pop known;
    memset(pop, 0, pop_bytes);
    if (!recorder || !recorder->read_pop(region, (int)scope, &known))
        return 0;
    memcpy(pop, &known, pop_bytes < sizeof known ? pop_bytes : sizeof known);
    return 1;
}
