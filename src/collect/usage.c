/* SPDX-License-Identifier: MIT */
/* The series of each process: CPU, resident memory, heap and mappings. */
#include "collect/memory.h"

#include "profile/heap.h"

#include <math.h>

/* Over the whole run, so that a longer one makes no larger file. */
enum { WATCHED_POINTS = 64, LEVEL_POINTS = 256, FEWEST_LOOKS = 3 };

struct series {
    struct ipro_profile *profile;
    ipro_id metric;
    ipro_id location;
    double spacing;
    double most; /* since the last point */
    size_t first;
};

static double seconds_at(const struct ipro_recording *recording, uint64_t ns)
{
    return (double)(int64_t)(ns - recording->events.items[0].time_ns) / 1e9;
}

static struct series begin_series(struct ipro_profile *profile, const char *name, const char *unit, ipro_id location,
                                  double spacing, double time)
{
    ipro_id metric = ipro_profile_declare_metric(profile, (struct ipro_metric){name, unit, "max", false, NULL});
    return (struct series){profile, metric, location,
                           spacing, 0,      IPRO_SET_ADD(profile->series, time, 0, 0, location, metric)};
}

static struct ipro_point *last_point(const struct series *series)
{
    return &series->profile->series.items[series->profile->series.count - 1];
}

static void add_point(struct series *series, double time, double value, bool is_last)
{
    struct ipro_point *last = last_point(series);
    series->most = fmax(series->most, value);
    if (time < last->time + series->spacing && !is_last)
        return;
    if (last->value == series->most && series->profile->series.count - 1 > series->first)
        last->time = time;
    else
        IPRO_SET_ADD(series->profile->series, time, series->most, 0, series->location, series->metric);
    series->most = 0;
}

static void add_level(struct ipro_profile *profile, const struct ipro_recording *recording, const char *name,
                      const struct ipro_raw_image *image, const struct ipro_level *level, double run_seconds)
{
    if (level->peak == 0)
        return;
    double start = seconds_at(recording, image->start_ns), interval = (double)level->interval_ns / 1e9;
    double end = image->end_ns ? fmax(seconds_at(recording, image->end_ns), start + (double)level->point * interval)
                               : start + (double)(level->point + 1) * interval;
    struct series series = begin_series(profile, name, "bytes", image->location, run_seconds / LEVEL_POINTS, start);
    for (size_t i = 0; i <= level->point; i++)
        add_point(&series, fmin(start + (double)(i + 1) * interval, end), (double)level->most[i], i == level->point);
    if (end > last_point(&series)->time)
        add_point(&series, end, (double)level->held, true);
}

static void add_watched(struct ipro_profile *profile, const struct ipro_recording *recording,
                        const struct ipro_raw_usage *looks, size_t count, double run_seconds)
{
    double spacing = run_seconds / WATCHED_POINTS;
    struct series series = begin_series(profile, IPRO_SERIES_RESIDENT, "bytes", looks->location, spacing,
                                        seconds_at(recording, looks->image_start_ns));
    for (size_t i = 0; i < count; i++)
        add_point(&series, seconds_at(recording, looks[i].time_ns), looks[i].resident, i + 1 == count);

    series = begin_series(profile, IPRO_SERIES_CPU, "cores", looks->location, 0, seconds_at(recording, looks->time_ns));
    for (const struct ipro_raw_usage *look = looks + 1, *before = looks; look < looks + count; look++) {
        double seconds = (double)(look->time_ns - before->time_ns) / 1e9;
        if (seconds < spacing || seconds == 0 || look->cpu_ns < before->cpu_ns)
            continue;
        add_point(&series, seconds_at(recording, look->time_ns),
                  round((double)(look->cpu_ns - before->cpu_ns) / 1e7 / seconds) / 100, true);
        before = look;
    }
}

static int by_location_and_time(const void *left_item, const void *right_item, void *context)
{
    const struct ipro_raw_usage *left = left_item, *right = right_item;
    (void)context;
    return left->location != right->location ? IPRO_COMPARE(left->location, right->location)
                                             : IPRO_COMPARE(left->time_ns, right->time_ns);
}

static void place_looks(struct ipro_recording *recording)
{
    IPRO_SET(struct {
        uint64_t start_ns;
        int pid; /* key */
        ipro_id location;
    }) images;
    IPRO_SET_INIT(images, pid);
    for (size_t i = 0; i < recording->images.count; i++)
        IPRO_SET_ADD(images, recording->images.items[i].start_ns, recording->images.items[i].pid,
                     recording->images.items[i].location);
    for (size_t i = 0; i < recording->usage.count; i++) {
        struct ipro_raw_usage *look = &recording->usage.items[i];
        bool is_sound = isfinite(look->resident + look->resident_files + look->resident_peak);
        look->location =
            is_sound ? images.items[IPRO_SET_FIND(images, look->image_start_ns, look->pid, 0)].location : 0;
    }
    ipro_set_free(&images.set);
    ipro_sort(recording->usage.items, recording->usage.count, sizeof *recording->usage.items, by_location_and_time,
              NULL);
}

void ipro_add_usage(struct ipro_profile *profile, struct ipro_recording *recording)
{
    double run_seconds = 0;
    place_looks(recording);
    for (size_t i = 0; i < recording->images.count; i++)
        if (recording->images.items[i].end_ns)
            run_seconds = fmax(run_seconds, seconds_at(recording, recording->images.items[i].end_ns));
    const struct ipro_raw_usage *looks = recording->usage.items;
    for (size_t first = 0, end = 0; first < recording->usage.count; first = end) {
        while (end < recording->usage.count && looks[end].location == looks[first].location)
            end++;
        if (looks[first].location && (end - first >= FEWEST_LOOKS || recording->heaps.count > 0))
            add_watched(profile, recording, looks + first, end - first, run_seconds);
    }
    const struct ipro_raw_heap *heaps = recording->heaps.items;
    for (size_t i = 0; i < recording->heaps.count; i++)
        add_level(profile, recording, IPRO_SERIES_HEAP, &recording->images.items[heaps[i].image], &heaps[i].record.heap,
                  run_seconds);
    for (size_t i = 0; i < recording->heaps.count; i++)
        add_level(profile, recording, IPRO_SERIES_MAPPED, &recording->images.items[heaps[i].image],
                  &heaps[i].record.mapped, run_seconds);
}
