/* SPDX-License-Identifier: MIT */
/* The suite's group Algorithm. */
#include "kernels/loops/forall.h"

enum { MOST_MERGED_AT_ONCE = 4096 };

IPRO_GATHERING_LOOP(bump_counters)
{
    IPRO_ATOMIC_ADD(o->reals[0][(uint64_t)i % IPRO_COUNTERS], 1);
}

IPRO_KERNEL(Algorithm_ATOMIC)
{
    bump_counters(o, IPRO_BELOW(o->n));
}

IPRO_GATHERING_LOOP(count_by_bin)
{
    IPRO_ATOMIC_ADD(o->indices[1][o->indices[0][i]], 1);
}

IPRO_KERNEL(Algorithm_HISTOGRAM)
{
    for (int bin = 0; bin < IPRO_BINS; bin++)
        o->indices[1][bin] = 0;
    count_by_bin(o, IPRO_BELOW(o->n));
}

IPRO_LOOP(copy)
{
    o->reals[0][i] = o->reals[1][i];
}

IPRO_KERNEL(Algorithm_MEMCPY)
{
    copy(o, IPRO_BELOW(o->n));
}

IPRO_LOOP(fill)
{
    o->reals[0][i] = IPRO_GAMMA;
}

IPRO_KERNEL(Algorithm_MEMSET)
{
    fill(o, IPRO_BELOW(o->n));
}

IPRO_GATHERING_LOOP(sum)
{
    part->sum[0] += o->reals[1][i];
}

IPRO_KERNEL(Algorithm_REDUCE_SUM)
{
    *o->reals[0] = sum(o, IPRO_BELOW(o->n)).sum[0];
}

IPRO_OUTER_LOOP(sum_block)
{
    IPRO_REALS(y, x, starts);
    double total = 0;
    for (int64_t at = ipro_block_start(o, i), end = ipro_block_start(o, i + 1); at < end; at++)
        total += x[at];
    starts[i + 1] = total;
}

IPRO_OUTER_LOOP(scan_block)
{
    IPRO_REALS(y, x, starts);
    double total = starts[i];
    for (int64_t at = ipro_block_start(o, i), end = ipro_block_start(o, i + 1); at < end; at++) {
        y[at] = total;
        total += x[at];
    }
}

IPRO_KERNEL(Algorithm_SCAN)
{
    IPRO_REALS(y, x, starts);
    if (o->workers > 1)
        sum_block(o, IPRO_BELOW(o->workers - 1));
    starts[0] = 0;
    for (int64_t block = 1; block < o->workers; block++)
        starts[block] += starts[block - 1];
    scan_block(o, IPRO_BELOW(o->workers));
}

/* Makes piece i of the merger of two sorted runs of `step` keys. A search finds how many keys of the left run come
 * before that piece, so that even the last merger is shared out. */
IPRO_BODY void merge_piece(const struct ipro_operands *o, int64_t i, bool has_values)
{
    IPRO_REALS(keys, merged_keys, values, merged_values);
    int64_t at = i * o->inner, end = IPRO_LEAST(at + o->inner, o->n), first = at & -(2 * o->step);
    int64_t middle = IPRO_LEAST(first + o->step, o->n), last = IPRO_LEAST(middle + o->step, o->n);
    int64_t left = IPRO_MOST(first, at - (last - middle));
    for (int64_t high = IPRO_LEAST(middle, at); left < high;) {
        int64_t probe = (left + high) / 2;
        if (keys[probe] <= keys[middle + at - probe - 1])
            left = probe + 1;
        else
            high = probe;
    }
    for (int64_t right = middle + at - left; at < end; at++) {
        int64_t takes_left = right == last ? 1 : left == middle ? 0 : keys[left] <= keys[right];
        int64_t taken = right + ((left - right) & -takes_left);
        merged_keys[at] = keys[taken];
        if (has_values)
            merged_values[at] = values[taken];
        left += takes_left;
        right += 1 - takes_left;
    }
}

IPRO_OUTER_LOOP(merge_keys)
{
    merge_piece(o, i, false);
}

IPRO_OUTER_LOOP(merge_pairs)
{
    merge_piece(o, i, true);
}

/* Each round goes to the spare arrays or back, so their number is even. */
static void sort(struct ipro_operands round, void (*merge)(const struct ipro_operands *, struct ipro_range))
{
    const double *home = round.reals[0];
    for (round.step = 1; round.step < round.n || round.reals[0] != home; round.step *= 2) {
        round.inner = IPRO_LEAST(2 * round.step, MOST_MERGED_AT_ONCE);
        merge(&round, IPRO_BELOW((round.n + round.inner - 1) / round.inner));
        for (int array = 0; array < 4; array += 2) {
            double *spare = round.reals[array];
            round.reals[array] = round.reals[array + 1];
            round.reals[array + 1] = spare;
        }
    }
}

IPRO_KERNEL(Algorithm_SORT)
{
    sort(*o, merge_keys);
}

IPRO_KERNEL(Algorithm_SORTPAIRS)
{
    sort(*o, merge_pairs);
}
