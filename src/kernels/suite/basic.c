/* SPDX-License-Identifier: MIT */
/* The group Basic. */
#include "kernels/suite/reference.h"

static void sum_of_arrays(const struct ipro_operands *o)
{
    ipro_set_all(o->reals[0], o->n, 0);
    for (int array = IPRO_POINTED_ARRAYS; array > 0; array--)
        ipro_combine(o->reals[0], o->n, 1, o->reals[0], 1, o->reals[array]);
}

static void copies(const struct ipro_operands *o)
{
    for (int copy = 0; copy < IPRO_COPIES; copy++)
        memcpy(o->reals[copy], o->reals[IPRO_COPIES + copy], (size_t)o->n * sizeof(double));
}

static void daxpy(const struct ipro_operands *o)
{
    ipro_combine(o->reals[0], o->n, 1, o->reals[0], IPRO_ALPHA, o->reals[1]);
}

/* Half have real roots. None has nearly a double one, where rounding would choose the branch. */
static void separate_roots(const struct ipro_operands *o)
{
    IPRO_REALS(lower, upper, a, b, c);
    for (int64_t i = 0; i < o->n; i++)
        b[i] = sqrt(4 * a[i] * c[i]) * (b[i] < 1 ? b[i] - 0.25 : b[i] + 0.25);
}

/* The second by Vieta's formula. */
static void roots(const struct ipro_operands *o)
{
    IPRO_REALS(lower, upper, a, b, c);
    for (int64_t i = 0; i < o->n; i++) {
        double middle = -b[i] / a[i] / 2, product = c[i] / a[i];
        lower[i] = middle * middle < product ? 0 : middle - sqrt(middle * middle - product);
        upper[i] = middle * middle < product ? 0 : product / lower[i];
    }
}

static void plan_list(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_INT, IPRO_OUTPUT, 1, problem->operands.n);
    ipro_problem_add(problem, IPRO_INT, IPRO_OUTPUT, 1, 1);
    ipro_problem_add(problem, IPRO_INDEX, IPRO_SCRATCH, 1, IPRO_MOST_THREADS);
}

static void plan_list_with_flags(struct ipro_problem *problem)
{
    plan_list(problem);
    ipro_problem_add(problem, IPRO_INDEX, IPRO_SCRATCH, 1, problem->operands.n + 1);
}

/* So that a loop which stops short of either end is seen to. */
static void make_ends_negative(const struct ipro_operands *o)
{
    o->reals[0][0] = o->reals[0][o->n - 1] = -1;
}

static void list_negatives(const struct ipro_operands *o)
{
    int *next = o->ints[0];
    for (int i = 0; i < o->n; i++)
        if (signbit(o->reals[0][i]))
            *next++ = i;
    *o->ints[1] = (int)(next - o->ints[0]);
}

static void three_alike(const struct ipro_operands *o)
{
    for (int output = 0; output < 3; output++)
        ipro_combine(o->reals[output], o->n, -1, o->reals[3], -1, o->reals[4]);
}

static void ramp(const struct ipro_operands *o)
{
    for (int64_t i = 0; i < o->n; i++)
        o->reals[0][i] = IPRO_ALPHA + IPRO_ALPHA * (double)i;
}

static void plan_square_product(struct ipro_problem *problem)
{
    problem->terms = (double)problem->operands.n;
    problem->counts.flops = 2 * problem->items * problem->terms;
}

static void square_product(const struct ipro_operands *o)
{
    ipro_product(o->reals[0], o->n, 0, 1, o->reals[1], o->reals[2], o->n);
}

static void three_operations(const struct ipro_operands *o)
{
    IPRO_REALS(product, sum, difference, u, v);
    ipro_combine(sum, o->n, 1, u, 1, v);
    ipro_combine(difference, o->n, 1, u, -1, v);
    for (int64_t i = 0; i < o->n; i++)
        product[i] = (sum[i] * sum[i] - difference[i] * difference[i]) / 4;
}

static void plan_bins(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_INDEX, IPRO_INPUT, 1, problem->operands.n);
}

static void sums_by_bin(const struct ipro_operands *o)
{
    struct ipro_exact_sum sums[IPRO_BINS] = {0};
    for (int64_t i = o->n; i-- > 0;)
        ipro_add_exactly(&sums[o->indices[0][i]], o->reals[1][i]);
    for (int bin = 0; bin < IPRO_BINS; bin++)
        o->reals[0][bin] = sums[bin].value;
}

static void product_of_indices(const struct ipro_operands *o)
{
    double *next = o->reals[0];
    for (int64_t k = 0; k < o->n; k++)
        for (int64_t j = 0; j < o->n; j++)
            for (int64_t i = 0; i < o->n; i++)
                *next++ = (double)(i * j * k) / 1e8;
}

static void pi(const struct ipro_operands *o)
{
    struct ipro_exact_sum sum = {0};
    double n = (double)o->n;
    for (int64_t odd = 2 * o->n - 1; odd > 0; odd -= 2)
        ipro_add_exactly(&sum, 16 * n / (4 * n * n + (double)odd * (double)odd));
    *o->reals[0] = sum.value;
}

static void plan_ints(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_INDEX, IPRO_OUTPUT, 1, 3);
    ipro_problem_add(problem, IPRO_INT, IPRO_INPUT, 1, problem->operands.n);
}

static void sum_and_extremes(const struct ipro_operands *o)
{
    const int *values = o->ints[0];
    int64_t *results = o->indices[0];
    results[0] = results[1] = results[2] = *values;
    for (int64_t i = o->n - 1; i > 0; i--) {
        results[0] += values[i];
        if (values[i] < results[1])
            results[1] = values[i];
        if (values[i] > results[2])
            results[2] = values[i];
    }
}

static void centre_and_box(const struct ipro_operands *o)
{
    for (int axis = 0; axis < 2; axis++) {
        const double *values = o->reals[1 + axis];
        double *results = o->reals[0] + 3 * axis;
        results[0] = ipro_exact_dot(values, NULL, o->n) / (double)o->n;
        results[1] = results[2] = *values;
        for (int64_t i = 1; i < o->n; i++) {
            results[1] = fmin(results[1], values[i]);
            results[2] = fmax(results[2], values[i]);
        }
    }
}

/* x0, xp, y and -yp */
static void plan_line_and_point(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, 4);
}

static void inverse_distances(const struct ipro_operands *o)
{
    const double *given = o->reals[1];
    struct ipro_exact_sum sum = {0};
    for (int64_t i = o->n; i-- > 0;)
        ipro_add_exactly(&sum,
                         1 / (double)o->n / hypot(given[0] - given[1] + (double)i / (double)o->n, given[2] + given[3]));
    *o->reals[0] = sum.value;
}

const struct ipro_kernel ipro_basic_group[] = {
    {"Basic_ARRAY_OF_PTRS", 50, sum_of_arrays, .outputs = 1, .inputs = IPRO_POINTED_ARRAYS,
     .per_item = {8 * IPRO_POINTED_ARRAYS, 8, IPRO_POINTED_ARRAYS}},
    {"Basic_COPY8", 50, copies, .outputs = IPRO_COPIES, .inputs = IPRO_COPIES, .per_item = {64, 64, 0}},
    {"Basic_DAXPY", 500, daxpy, .outputs = 1, .inputs = 1, .per_item = {16, 8, 2}},
    {"Basic_DAXPY_ATOMIC", 500, daxpy, .outputs = 1, .inputs = 1, .per_item = {16, 8, 2}},
    {"Basic_IF_QUAD", 180, roots, .outputs = 2, .inputs = 3, .per_item = {24, 16, 11}, .prepare = separate_roots},
    {"Basic_INDEXLIST", 100, list_negatives, .inputs = 1, .per_item = {8, 2, 0}, .is_signed = true, .plan = plan_list,
     .prepare = make_ends_negative},
    {"Basic_INDEXLIST_3LOOP", 100, list_negatives, .inputs = 1, .per_item = {24, 18, 0}, .is_signed = true,
     .plan = plan_list_with_flags, .prepare = make_ends_negative},
    {"Basic_INIT3", 500, three_alike, .outputs = 3, .inputs = 2, .per_item = {16, 24, 1}},
    {"Basic_INIT_VIEW1D", 2500, ramp, .outputs = 1, .per_item = {0, 8, 1}},
    {"Basic_INIT_VIEW1D_OFFSET", 2500, ramp, .outputs = 1, .per_item = {0, 8, 1}},
    {"Basic_MAT_MAT_SHARED", 5, square_product, .outputs = 1, .inputs = 2, .per_item = {16, 8, 0}, .dimensions = 2,
     .is_cubic = true, .plan = plan_square_product},
    {"Basic_MULADDSUB", 350, three_operations, .outputs = 3, .inputs = 2, .per_item = {16, 24, 3}},
    {"Basic_MULTI_REDUCE", 50, sums_by_bin, .results = IPRO_BINS, .inputs = 1, .per_item = {16, 0, 1},
     .sums_items = true, .plan = plan_bins},
    {"Basic_NESTED_INIT", 1000, product_of_indices, .outputs = 1, .per_item = {0, 8, 3}, .dimensions = 3},
    {"Basic_PI_ATOMIC", 50, pi, .results = 1, .per_item = {0, 0, 6}, .sums_items = true},
    {"Basic_PI_REDUCE", 50, pi, .results = 1, .per_item = {0, 0, 6}, .sums_items = true},
    {"Basic_REDUCE3_INT", 50, sum_and_extremes, .per_item = {4, 0, 1}, .plan = plan_ints},
    {"Basic_REDUCE_STRUCT", 50, centre_and_box, .results = 6, .inputs = 2, .per_item = {16, 0, 2}, .sums_items = true},
    {"Basic_TRAP_INT", 50, inverse_distances, .results = 1, .per_item = {0, 0, 10}, .sums_items = true,
     .plan = plan_line_and_point},
    {0},
};
