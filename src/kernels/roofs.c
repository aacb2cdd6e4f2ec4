/* SPDX-License-Identifier: MIT */
/* A roof is a ceiling, so each is the best that any loop reached in any try. */
#include "kernels/roofs.h"

#include "kernels/arrays.h"

#include <math.h>

enum {
    COMPUTE_TURNS = 1 << 19,
    COMPUTE_TRIES = 40,
    CACHE_TRIES = 15,
    MEMORY_TRIES = 6,
    BLOCK_ELEMENTS = 32,
    MOST_ATTEMPTS = 3
};

struct computing {
    double (*compute)(size_t turns);
    double flops; /* of each member */
};

static void compute(size_t member, void *context)
{
    struct computing *job = context;
    double flops = job->compute(COMPUTE_TURNS);
    if (member == 0)
        job->flops = flops;
}

static double peak_flops_per_s(const struct ipro_arrays *arrays)
{
    struct computing job = {arrays->rig->loops->compute, 0};
    double least = INFINITY;
    for (int trial = 0; trial < COMPUTE_TRIES; trial++)
        least = fmin(least, ipro_team_run(arrays->team, compute, &job));
    return job.flops * (double)arrays->plan.threads / least;
}

static double best_bytes_per_s(struct ipro_arrays *arrays, bool is_memory)
{
    const struct ipro_loops *loops = arrays->rig->loops;
    int tries = is_memory ? MEMORY_TRIES : CACHE_TRIES;
    ipro_stream_loop *const like_triad[] = {loops->read, loops->update, loops->plain->kernels[IPRO_TRIAD],
                                            loops->tuned->kernels[IPRO_TRIAD]};
    double best = 0;
    for (size_t i = 0; i < IPRO_COUNT_OF(like_triad); i++)
        best = fmax(best, ipro_arrays_best_bytes_per_s(arrays, like_triad[i], IPRO_TRIAD, tries));
    for (size_t i = 1; is_memory && i < IPRO_TUNINGS; i++)
        for (int kernel = IPRO_COPY; kernel <= IPRO_TRIAD; kernel += IPRO_TRIAD - IPRO_COPY)
            best = fmax(best, ipro_arrays_best_bytes_per_s(arrays, loops->tuned[i].kernels[kernel], kernel, tries));
    return best;
}

static void raise_to(double *roof, double reached)
{
    *roof = fmax(*roof, reached);
}

static int measure_on(struct ipro_roofs *roofs, const struct ipro_rig *rig, enum ipro_roof_width width,
                      struct ipro_error *error)
{
    size_t threads = width == IPRO_ONE_THREAD ? 1 : (size_t)roofs->threads,
           steps = IPRO_ROOF_WIDTHS * (IPRO_LEVELS + 1);
    size_t done = width * steps / IPRO_ROOF_WIDTHS;
    struct ipro_arrays arrays;
    int status = ipro_arrays_open(
        &arrays, rig, (struct ipro_arrays_plan){rig->cpus, threads, ipro_elements_by_rule(rig), true, IPRO_ANY_NODE},
        error);
    if (status == 0) {
        ipro_rig_progress(rig, "roofs", done++, steps);
        ipro_arrays_fill(&arrays, (double[]){1, 2, 4});
        raise_to(&roofs->levels[IPRO_MEMORY_LEVEL].bytes_per_s[width], best_bytes_per_s(&arrays, true));
        raise_to(&roofs->flops_per_s[width], peak_flops_per_s(&arrays));
    }
    double inner = 0;
    for (size_t level = 0; status == 0 && level < rig->topology.cache_levels; level++) {
        double bytes = ipro_cache_bytes_of(rig->cpus, threads, level);
        if (bytes == 0)
            continue;
        ipro_rig_progress(rig, "roofs", done++, steps);
        /* Well inside this level, and well outside the one before. A small level may hold only what that one drops. */
        double used = inner == 0 ? bytes / 2 : bytes > 2 * inner ? fmin(bytes / 2, 6 * inner) : inner + bytes / 2;
        size_t blocks = (size_t)(used / (double)threads / IPRO_ARRAYS / sizeof(double) / BLOCK_ELEMENTS) + 1;
        arrays.plan.elements =
            (size_t)fmin((double)(blocks * BLOCK_ELEMENTS * threads), (double)ipro_elements_by_rule(rig));
        roofs->levels[level].bytes[width] = inner = bytes;
        raise_to(&roofs->levels[level].bytes_per_s[width], best_bytes_per_s(&arrays, false));
    }
    ipro_arrays_close(&arrays);
    return status;
}

static double cpus_of_cores(const struct ipro_rig *rig, size_t threads)
{
    double cpus = 0;
    for (size_t i = 0; i < rig->topology.cpus.count; i++) {
        bool is_used = false;
        for (size_t thread = 0; thread < threads; thread++)
            is_used |= rig->cpus[thread].core == rig->topology.cpus.items[i].core;
        cpus += is_used;
    }
    return cpus;
}

bool ipro_cores_seem_shared(const struct ipro_roofs *roofs, const struct ipro_rig *rig)
{
    const double least_share_of_turbo = 0.6;
    double cores = fmin(roofs->threads, (double)rig->topology.cores);
    return roofs->flops_per_s[IPRO_ALL_THREADS] < least_share_of_turbo * cores * roofs->flops_per_s[IPRO_ONE_THREAD];
}

int ipro_measure_roofs(struct ipro_roofs *roofs, const struct ipro_rig *rig, struct ipro_error *error)
{
    size_t threads = rig->threads < rig->topology.cpus.count ? rig->threads : rig->topology.cpus.count;
    *roofs = (struct ipro_roofs){.threads = (double)threads, .cpus = cpus_of_cores(rig, threads)};
    int status = measure_on(roofs, rig, IPRO_ONE_THREAD, error);
    for (int attempt = 0; status == 0 && threads > 1 && attempt < MOST_ATTEMPTS && ipro_cores_seem_shared(roofs, rig);
         attempt++)
        status = measure_on(roofs, rig, IPRO_ALL_THREADS, error);
    ipro_rig_progress(rig, "", 1, 1);
    /* All can do what one can. */
    raise_to(&roofs->flops_per_s[IPRO_ALL_THREADS], roofs->flops_per_s[IPRO_ONE_THREAD]);
    for (struct ipro_level_roof *level = roofs->levels; level < roofs->levels + IPRO_LEVELS; level++) {
        raise_to(&level->bytes[IPRO_ALL_THREADS], level->bytes[IPRO_ONE_THREAD]);
        raise_to(&level->bytes_per_s[IPRO_ALL_THREADS], level->bytes_per_s[IPRO_ONE_THREAD]);
    }
    return status;
}
