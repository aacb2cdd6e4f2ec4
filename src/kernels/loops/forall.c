/* SPDX-License-Identifier: MIT */
#include "kernels/loops/forall.h"

#ifdef _OPENMP
#include <omp.h>
#endif

static void merge(struct ipro_partial *whole, const struct ipro_partial *part)
{
    for (int i = 0; i < IPRO_BINS; i++)
        whole->sum[i] += part->sum[i];
    if (part->least[0] < whole->least[0] || (part->least[0] == whole->least[0] && part->where < whole->where))
        whole->where = part->where;
    for (int i = 0; i < 2; i++) {
        whole->least[i] = IPRO_LEAST(whole->least[i], part->least[i]);
        whole->most[i] = IPRO_MOST(whole->most[i], part->most[i]);
    }
    whole->count += part->count;
    whole->low = IPRO_LEAST(whole->low, part->low);
    whole->high = IPRO_MOST(whole->high, part->high);
}

void ipro_partial_merge(struct ipro_partial *whole, const struct ipro_partial *part)
{
#pragma omp critical
    merge(whole, part);
}

void ipro_forall(const struct ipro_operands *o, struct ipro_range range, ipro_chunk *chunk, struct ipro_partial *whole)
{
#ifdef _OPENMP
    if (o->variant == IPRO_FORALL_OPENMP) {
#pragma omp parallel firstprivate(range)
        {
            struct ipro_partial part;
            int64_t count = range.end - range.begin, threads = omp_get_num_threads(), thread = omp_get_thread_num();
            range.begin += count / threads * thread + IPRO_LEAST(thread, count % threads);
            range.end = range.begin + count / threads + (thread < count % threads);
            chunk(o, range, &part);
            if (whole)
                ipro_partial_merge(whole, &part);
        }
        return;
    }
#endif
    chunk(o, range, whole);
}
