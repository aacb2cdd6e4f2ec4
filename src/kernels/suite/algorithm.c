/* SPDX-License-Identifier: MIT */
/* The group Algorithm. */
#include "kernels/suite/reference.h"

static void bump_counters(const struct ipro_operands *o)
{
    for (int counter = 0; counter < IPRO_COUNTERS; counter++) {
        int64_t visits = (o->n + IPRO_COUNTERS - 1 - counter) / IPRO_COUNTERS;
        o->reals[0][counter] += (double)visits;
    }
}

static void plan_histogram(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_INDEX, IPRO_INPUT, 1, problem->operands.n);
    ipro_problem_add(problem, IPRO_INDEX, IPRO_OUTPUT, 1, IPRO_BINS);
}

static void count_by_bin(const struct ipro_operands *o)
{
    for (int bin = 0; bin < IPRO_BINS; bin++) {
        int64_t count = 0;
        for (int64_t i = 0; i < o->n; i++)
            count += o->indices[0][i] == bin;
        o->indices[1][bin] = count;
    }
}

static void copy(const struct ipro_operands *o)
{
    memcpy(o->reals[0], o->reals[1], (size_t)o->n * sizeof(double));
}

static void fill(const struct ipro_operands *o)
{
    ipro_set_all(o->reals[0], o->n, IPRO_GAMMA);
}

static void sum(const struct ipro_operands *o)
{
    *o->reals[0] = ipro_exact_dot(o->reals[1], NULL, o->n);
}

static void plan_scan(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_SCRATCH, 1, IPRO_MOST_THREADS);
}

static void scan(const struct ipro_operands *o)
{
    struct ipro_exact_sum total = {0};
    o->reals[0][0] = 0;
    for (int64_t i = 1; i < o->n; i++) {
        ipro_add_exactly(&total, o->reals[1][i - 1]);
        o->reals[0][i] = total.value;
    }
}

static void plan_sort(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_OUTPUT, 1, problem->operands.n);
    ipro_problem_add(problem, IPRO_REAL, IPRO_SCRATCH, 1, problem->operands.n);
}

static void plan_sort_of_pairs(struct ipro_problem *problem)
{
    plan_sort(problem);
    plan_sort(problem);
}

/* Positive doubles are in the order of their bits. This sort too keeps equal keys in order, and needs no more memory.
 */
static void radix_sort(const struct ipro_operands *o)
{
    enum { DIGITS = 256 };
    for (int byte = 0; byte < 8; byte++) {
        const double *keys = o->reals[byte % 2], *values = o->reals[2 + byte % 2];
        double *sorted_keys = o->reals[1 - byte % 2], *sorted_values = o->reals[3 - byte % 2];
        int64_t starts[DIGITS + 1] = {0};
        for (int64_t i = 0; i < o->n; i++)
            starts[((const uint8_t *)&keys[i])[byte] + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (int64_t i = 0; i < o->n; i++) {
            int64_t place = starts[((const uint8_t *)&keys[i])[byte]]++;
            sorted_keys[place] = keys[i];
            if (values)
                sorted_values[place] = values[i];
        }
    }
}

const struct ipro_kernel ipro_algorithm_group[] = {
    {"Algorithm_ATOMIC", 50, bump_counters, .results = IPRO_COUNTERS, .per_item = {8, 8, 1}},
    {"Algorithm_HISTOGRAM", 50, count_by_bin, .per_item = {8, 0, 1}, .plan = plan_histogram},
    {"Algorithm_MEMCPY", 100, copy, .outputs = 1, .inputs = 1, .per_item = {8, 8, 0}},
    {"Algorithm_MEMSET", 100, fill, .outputs = 1, .per_item = {0, 8, 0}},
    {"Algorithm_REDUCE_SUM", 50, sum, .results = 1, .inputs = 1, .per_item = {8, 0, 1}, .sums_items = true},
    {"Algorithm_SCAN", 100, scan, .outputs = 1, .inputs = 1, .per_item = {8, 8, 1}, .sums_items = true,
     .plan = plan_scan},
    {"Algorithm_SORT", 20, radix_sort, .per_item = {8, 8, 0}, .sorts = true, .plan = plan_sort},
    {"Algorithm_SORTPAIRS", 20, radix_sort, .per_item = {16, 16, 0}, .sorts = true, .plan = plan_sort_of_pairs},
    {0},
};
