/* SPDX-License-Identifier: MIT */
/* Kokkos' kernels, regions and sections as regions. Kokkos looks these up in the library that KOKKOS_TOOLS_LIBS names.
 */
#include "runtime/export.h"
#include "runtime/regions/regions.h"
#include "runtime/spool_writer.h"

#include <string.h>

enum { MAX_SECTIONS = 1024 };

#define CALLBACK(name, ...) \
    IPRO_EXPORT void kokkosp_##name(__VA_ARGS__); \
    IPRO_EXPORT void kokkosp_##name(__VA_ARGS__)

#define DEFINE_KERNEL(kind) \
    CALLBACK(begin_##kind, const char *name, uint32_t device, uint64_t *id) \
    { \
        (void)device; \
        *id = ipro_regions_begin(name, strlen(name), IPRO_SOURCE_OWN); \
    } \
    CALLBACK(end_##kind, uint64_t id) \
    { \
        ipro_regions_end_visit((unsigned)id); \
    }

DEFINE_KERNEL(parallel_for)
DEFINE_KERNEL(parallel_reduce)
DEFINE_KERNEL(parallel_scan)
DEFINE_KERNEL(fence)

CALLBACK(push_profile_region, const char *name)
{
    ipro_regions_begin(name, strlen(name), IPRO_SOURCE_KOKKOS);
}

CALLBACK(pop_profile_region, void)
{
    ipro_regions_end_of_source(IPRO_SOURCE_KOKKOS, "Kokkos::Profiling::popRegion");
}

static struct {
    const struct ipro_mark_record *_Atomic name;
    _Atomic uint64_t range;
} sections[MAX_SECTIONS];

CALLBACK(create_profile_section, const char *name, uint32_t *id)
{
    struct ipro_track *track = ipro_track_attach();
    const struct ipro_mark_record *kept =
        track ? ipro_mark_child(track, track->root, IPRO_KIND_KEPT_TEXT, name, strlen(name)) : NULL;
    for (*id = 0; *id < MAX_SECTIONS; ++*id) {
        const struct ipro_mark_record *none = NULL;
        if (kept && atomic_compare_exchange_strong(&sections[*id].name, &none, kept))
            return;
    }
    ipro_spool_count_loss(IPRO_LOST_MARKS);
}

CALLBACK(stop_profile_section, uint32_t id)
{
    if (id < MAX_SECTIONS)
        ipro_regions_end_range(atomic_exchange(&sections[id].range, 0));
}

CALLBACK(start_profile_section, uint32_t id)
{
    const struct ipro_mark_record *kept = id < MAX_SECTIONS ? sections[id].name : NULL;
    if (kept && !sections[id].range)
        sections[id].range = ipro_regions_start_range(kept->name, kept->name_bytes);
}

CALLBACK(destroy_profile_section, uint32_t id)
{
    kokkosp_stop_profile_section(id);
    if (id < MAX_SECTIONS)
        sections[id].name = NULL;
}

CALLBACK(declare_metadata, const char *key, const char *value)
{
    ipro_regions_describe(key, strlen(key), value, strlen(value), 0);
}

/* Kokkos would otherwise wait for the device around every kernel, and so slow the program down. */
CALLBACK(request_tool_settings, uint32_t version, bool *requires_global_fencing)
{
    (void)version;
    *requires_global_fencing = false;
}
