/* SPDX-License-Identifier: MIT */
/* A process has one peak: that of the image whose own is the largest. Its leaks are those of its last image. */
#include "collect/memory.h"

#include "base/text.h"
#include "base/units.h"
#include "profile/heap.h"

#include <math.h>

struct process {
    const struct ipro_raw_heap *fullest;
    const struct ipro_raw_heap *most_mapped;
    const struct ipro_raw_heap *last;
    struct ipro_heap_figures figures;
};

struct place {
    ipro_id context;
    ipro_id location; /* key */
    struct ipro_heap_figures figures;
};

static const struct ipro_raw_image *image_of(const struct ipro_recording *recording, const struct ipro_raw_heap *heap)
{
    return &recording->images.items[heap->image];
}

static void raise_to(struct process *process, enum ipro_heap_figure figure, double value)
{
    process->figures.of[figure] = fmax(process->figures.of[figure], value);
}

static bool has_read_its_peak(const struct process *process)
{
    return process->last && process->last->record.resident_peak > 0;
}

/* Indexed by location. */
static struct process *find_processes(const struct ipro_profile *profile, const struct ipro_recording *recording)
{
    struct process *processes = ipro_alloc(profile->locations.count, sizeof *processes);
    for (size_t i = 0; i < recording->heaps.count; i++) {
        const struct ipro_raw_heap *heap = &recording->heaps.items[i];
        struct process *process = &processes[image_of(recording, heap)->location];
        if (!process->fullest || heap->record.heap.peak > process->fullest->record.heap.peak)
            process->fullest = heap;
        if (!process->most_mapped || heap->record.mapped.peak > process->most_mapped->record.mapped.peak)
            process->most_mapped = heap;
        if (!process->last || image_of(recording, heap)->start_ns > image_of(recording, process->last)->start_ns)
            process->last = heap;
        raise_to(process, IPRO_PEAK_RESIDENT, (double)heap->record.resident_peak);
        raise_to(process, IPRO_RESIDENT_FILES, (double)heap->record.resident_files);
        raise_to(process, IPRO_TABLE_BYTES, (double)heap->record.table_bytes);
        raise_to(process, IPRO_OWN_ALLOCATORS, heap->record.has_own_allocator != 0);
    }
    for (size_t i = 0; i < recording->usage.count; i++) {
        const struct ipro_raw_usage *look = &recording->usage.items[i];
        struct process *process = &processes[look->location];
        raise_to(process, IPRO_RESIDENT_FILES, look->resident_files);
        /* A later look than its own would count the scan for leaks. */
        if (!has_read_its_peak(process) || look->image_start_ns != image_of(recording, process->last)->start_ns)
            raise_to(process, IPRO_PEAK_RESIDENT, look->resident_peak);
    }
    return processes;
}

/* The kernel gives the peak of the largest process. That includes the scan for leaks, so a process's own reading is
 * better; but it is better than ipro's last look at one that was killed. */
static void reconcile_resident(struct ipro_profile *profile, struct process *processes)
{
    static const char key[] = "peak_rss_bytes";
    struct process *largest = NULL;
    size_t unread = 0;
    for (ipro_id id = 1; id < profile->locations.count; id++) {
        if (!ipro_location_is(profile, id, "process"))
            continue;
        unread += !has_read_its_peak(&processes[id]);
        if (!largest || processes[id].figures.of[IPRO_PEAK_RESIDENT] > largest->figures.of[IPRO_PEAK_RESIDENT])
            largest = &processes[id];
    }
    if (!largest || isnan(ipro_profile_number(profile, key)))
        return;
    if (unread == 1 && !has_read_its_peak(largest))
        raise_to(largest, IPRO_PEAK_RESIDENT, ipro_profile_number(profile, key));
    if (unread == !has_read_its_peak(largest))
        ipro_profile_set_number(profile, key, largest->figures.of[IPRO_PEAK_RESIDENT]);
}

static void add_fates(double *of, const struct ipro_site_record *site)
{
    for (int fate = 0; fate < IPRO_FATES; fate++) {
        of[IPRO_DEFINITE_BYTES + 2 * fate] = (double)site->fates[fate].bytes;
        of[IPRO_DEFINITE_BLOCKS + 2 * fate] = (double)site->fates[fate].blocks;
    }
    of[IPRO_LEAKED_BYTES] = of[IPRO_DEFINITE_BYTES] + of[IPRO_INDIRECT_BYTES];
}

static struct ipro_heap_figures figures_of(const struct ipro_raw_site *raw, const struct ipro_raw_heap *heap,
                                           const struct process *process, bool is_exact)
{
    const struct ipro_site_record *site = &raw->record;
    struct ipro_heap_figures figures = {0};
    double *of = figures.of;
    if (raw->kind == IPRO_SITE_MAPPINGS) {
        of[IPRO_MAPPINGS] = site->allocations;
        of[IPRO_ALL_MAPPED_BYTES] = (double)site->bytes;
        of[IPRO_PEAK_MAPPED_BYTES] =
            heap == process->most_mapped ? (double)ipro_site_held_at_peak(site, heap->record.mapped.peak) : 0;
        return figures;
    }
    of[IPRO_ALLOCATIONS] = round(site->allocations);
    of[IPRO_ALLOCATED_BYTES] = (double)site->bytes;
    of[IPRO_PEAK_BYTES] = heap == process->fullest ? (double)ipro_site_held_at_peak(site, heap->record.heap.peak) : 0;
    of[IPRO_FINAL_BYTES] = heap == process->last ? (double)site->held : 0;
    of[IPRO_LARGEST_ALLOCATION] = (double)site->largest;
    of[IPRO_HIGH_WATER] = (double)site->high_water;
    of[IPRO_SHORT_LIVED] = is_exact ? (double)site->short_lived : 0;
    if (raw->kind == IPRO_SITE_SAMPLED_BLOCKS) { /* as if the marks fell independently, which overstates it */
        of[IPRO_PEAK_VARIANCE] = of[IPRO_PEAK_BYTES] * IPRO_BYTES_PER_SAMPLE;
        of[IPRO_ALLOCATED_VARIANCE] = of[IPRO_ALLOCATED_BYTES] * IPRO_BYTES_PER_SAMPLE;
    }
    if (heap->record.scan_state == IPRO_SCAN_DONE)
        add_fates(of, site);
    else if (is_exact)
        of[IPRO_UNSCANNED_BYTES] = of[IPRO_FINAL_BYTES];
    return figures;
}

/* As in Massif, a block belongs to whoever said new. */
static ipro_id without_operators(const struct ipro_profile *profile, ipro_id stack)
{
    while (stack && profile->stacks.items[stack].parent &&
           ipro_starts_with(profile->functions.items[ipro_stack_function(profile, stack)].name, "operator new"))
        stack = profile->stacks.items[stack].parent;
    return stack;
}

static void add_sites(struct ipro_profile *profile, const struct ipro_recording *recording,
                      const struct process *processes, bool is_exact)
{
    IPRO_SET(struct place) places;
    IPRO_SET_INIT(places, location);
    for (size_t i = 0; i < recording->sites.count; i++) {
        const struct ipro_raw_site *site = &recording->sites.items[i];
        const struct ipro_raw_heap *heap = &recording->heaps.items[site->heap];
        ipro_id process = image_of(recording, heap)->location;
        ipro_id context = IPRO_SET_ADD(profile->contexts, recording->marks.items[site->mark].region,
                                       without_operators(profile, site->stack));
        ipro_id id =
            IPRO_SET_ADD(places, .context = context,
                         .location = site->thread ? recording->threads.items[site->thread - 1].location : process);
        struct ipro_heap_figures figures = figures_of(site, heap, &processes[process], is_exact);
        ipro_heap_figures_merge(&places.items[id].figures, &figures);
    }
    for (size_t id = 1; id < places.count; id++)
        ipro_heap_figures_store(profile, places.items[id].context, places.items[id].location,
                                &places.items[id].figures);
    ipro_set_free(&places.set);
}

static void add_sizes(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    ipro_id metric = ipro_profile_declare_metric(profile, ipro_heap_metrics[IPRO_ALLOCATED_BYTES]);
    for (size_t i = 0; i < recording->heaps.count; i++) {
        const struct ipro_raw_heap *heap = &recording->heaps.items[i];
        for (int size = 0; size < IPRO_SIZE_CLASSES; size++)
            if (heap->sizes[size] > 0)
                IPRO_SET_ADD(profile->distributions, floor(ldexp(1, size - 1)), ldexp(1, size) - 1,
                             round(heap->sizes[size]), 0, image_of(recording, heap)->location, metric);
    }
}

static void note_scans(struct ipro_profile *profile, const size_t *counts)
{
    static const char *const reasons[IPRO_SCAN_STATES] = {
        [IPRO_SCAN_NOT_BEGUN] = "did not exit (a signal ended it, or it still ran)",
        [IPRO_SCAN_LACKED_ROOM] = "had no memory left for ipro's tables",
        [IPRO_SCAN_LACKED_MAP] = "could not read its own map in /proc",
        [IPRO_SCAN_LACKED_THREAD] = "had a thread that would not stop",
        [IPRO_SCAN_LEFT_ALLOCATOR] = "left the allocator from a signal handler",
    };
    ipro_profile_set_number(profile, IPRO_KEY_LEAK_SCANS, (double)counts[IPRO_SCAN_DONE]);
    for (size_t state = 0; state < IPRO_SCAN_STATES; state++)
        if (reasons[state] && counts[state] > 0)
            ipro_profile_note(profile, IPRO_TOPIC_NO_LEAK_SCAN, "Leaks are not known for a process that %s.",
                              reasons[state]);
}

static void note_oddities(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    double failures = 0, largest = 0;
    for (size_t i = 0; i < recording->heaps.count; i++) {
        const struct ipro_raw_heap *heap = &recording->heaps.items[i];
        failures += (double)heap->record.failures;
        largest = fmax(largest, (double)heap->record.largest_failure);
        if (heap->record.scan_state == IPRO_SCAN_LEFT_ALLOCATOR)
            ipro_profile_note(profile, "heap",
                              "A signal handler left a call of the allocator by exit or longjmp; what its thread "
                              "allocated or freed after that is missing.");
        if (heap->record.has_own_allocator)
            ipro_profile_note(profile, "heap",
                              "A program has a malloc of its own, so its blocks are not seen; --view mappings may show "
                              "that allocator's memory. Link the allocator as a shared library.");
    }
    ipro_profile_set_number(profile, IPRO_KEY_FAILED_ALLOCATIONS, failures);
    if (failures > 0)
        ipro_profile_note(profile, "heap", "%s failed; the largest asked for %s.",
                          ipro_show_counted(failures, "allocation", "allocations").text, ipro_show_bytes(largest).text);
}

void ipro_add_heap(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    const char *mode = ipro_profile_text(profile, IPRO_KEY_HEAP);
    if (recording->heaps.count == 0)
        return;
    bool is_exact = !mode || ipro_starts_with(mode, "exact");
    struct process *processes = find_processes(profile, recording);
    size_t scans[IPRO_SCAN_STATES] = {0};
    ipro_profile_declare_metric(profile, ipro_heap_metrics[IPRO_PEAK_BYTES]);
    reconcile_resident(profile, processes);
    add_sites(profile, recording, processes, is_exact);
    add_sizes(profile, recording);
    for (ipro_id location = 1; location < profile->locations.count; location++) {
        struct process *process = &processes[location];
        if (!process->last)
            continue;
        const struct ipro_level *level = &process->fullest->record.heap;
        if (level->peak > 0)
            raise_to(process, IPRO_PEAK_TIME,
                     (double)(int64_t)(level->peak_ns - recording->events.items[0].time_ns) / 1e9);
        ipro_heap_figures_store(profile, IPRO_SET_ADD(profile->contexts, 0, 0), location, &process->figures);
        scans[process->last->record.scan_state] += !process->last->record.has_own_allocator;
    }
    if (is_exact)
        note_scans(profile, scans);
    note_oddities(profile, recording);
    free(processes);
}
