/* SPDX-License-Identifier: MIT */
/* The group Polybench. */
#include "kernels/suite/reference.h"

/* Adds the factors of a product with that inner extent. */
static void add_factors(struct ipro_problem *problem, int64_t inner)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 2, problem->operands.n * inner);
    problem->counts.bytes_read += 16 * (double)(problem->operands.n * inner);
    problem->terms += (double)inner;
}

static void plan_2mm(struct ipro_problem *problem)
{
    int64_t n = problem->operands.n, inner = problem->operands.inner = n * 112 / 100;
    add_factors(problem, inner);
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, n * n);
    problem->counts.flops = problem->items * (double)(3 * inner + 2 * n);
}

static void two_products(const struct ipro_operands *o)
{
    IPRO_REALS(d, ab, a, b, c);
    ipro_product(ab, o->n, 0, IPRO_ALPHA, a, b, o->inner);
    ipro_product(d, o->n, IPRO_BETA, 1, ab, c, o->n);
}

static void plan_3mm(struct ipro_problem *problem)
{
    int64_t n = problem->operands.n, inner = problem->operands.inner = n * 101 / 100;
    add_factors(problem, inner);
    add_factors(problem, ipro_3mm_extent(n));
    problem->counts.flops = problem->items * 2 * (double)(inner + ipro_3mm_extent(n) + n);
}

static void three_products(const struct ipro_operands *o)
{
    IPRO_REALS(g, ab, cd, a, b, c, d);
    ipro_product(ab, o->n, 0, 1, a, b, o->inner);
    ipro_product(cd, o->n, 0, 1, c, d, ipro_3mm_extent(o->n));
    ipro_product(g, o->n, 0, 1, ab, cd, o->n);
}

static void plan_adi(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_SCRATCH, 2, problem->operands.n * problem->operands.n);
}

/* Eliminates from the far end, and all lines side by side, since they have one matrix. */
static void half_step(const struct ipro_operands *o, double *to, const double *from, int64_t along, int64_t across)
{
    const double rate = IPRO_GAMMA;
    double *slopes = o->reals[2];
    int64_t last = o->n - 1;
    for (int64_t line = 1; line < last; line++)
        to[line * across] = to[line * across + last * along] = 1;
    slopes[last] = 0;
    for (int64_t j = last - 1; j > 0; j--) {
        slopes[j] = rate / (1 + rate * (2 - slopes[j + 1]));
        for (int64_t at = j * along + across; at < j * along + last * across; at += across)
            to[at] =
                slopes[j] * (from[at] / rate + from[at - across] - 2 * from[at] + from[at + across] + to[at + along]);
    }
    for (int64_t j = 1; j < last; j++)
        for (int64_t at = j * along + across; at < j * along + last * across; at += across)
            to[at] += slopes[j] * to[at - along];
}

static void alternate_directions(const struct ipro_operands *o)
{
    for (int step = 0; step < IPRO_ADI_STEPS; step++) {
        half_step(o, o->reals[1], o->reals[0], o->n, 1);
        half_step(o, o->reals[0], o->reals[1], 1, o->n);
    }
}

static void add_vectors(struct ipro_problem *problem, enum ipro_use use, int count)
{
    ipro_problem_add(problem, IPRO_REAL, use, count, problem->operands.n);
    problem->terms = (double)problem->operands.n;
}

static void add_matrices(struct ipro_problem *problem, int count)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, count, problem->operands.n * problem->operands.n);
}

/* y += factor A x, and the same for A's transpose. */
static void add_product(double *y, double factor, const double *a, const double *x, int64_t n)
{
    for (int64_t row = 0; row < n; row++)
        y[row] += factor * ipro_exact_dot(a + row * n, x, n);
}

static void add_transposed_product(double *y, double factor, const double *a, const double *x, int64_t n)
{
    for (int64_t row = 0; row < n; row++)
        ipro_combine(y, n, 1, y, factor * x[row], a + row * n);
}

static void plan_atax(struct ipro_problem *problem)
{
    add_vectors(problem, IPRO_OUTPUT, 2);
    add_matrices(problem, 1);
    add_vectors(problem, IPRO_INPUT, 1);
    problem->counts.bytes_written = 24 * (double)problem->operands.n;
}

static void atax(const struct ipro_operands *o)
{
    IPRO_REALS(y, ax, a, x);
    ipro_set_all(ax, o->n, 0);
    ipro_set_all(y, o->n, 0);
    add_product(ax, 1, a, x, o->n);
    add_transposed_product(y, 1, a, ax, o->n);
}

static void plan_fdtd(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, IPRO_FDTD_STEPS);
    problem->terms = 1000 * IPRO_FDTD_STEPS; /* waves keep the errors of every step, and gather them */
}

static void add_difference(double *to, int64_t count, double factor, const double *x, const double *y)
{
    while (count-- > 0)
        to[count] += factor * (x[count] - y[count]);
}

/* A row at a time, the magnetic field one behind. */
static void fdtd(const struct ipro_operands *o)
{
    IPRO_REALS(ex, ey, hz, source);
    int64_t n = o->n;
    for (int step = 0; step < IPRO_FDTD_STEPS; step++) {
        ipro_set_all(ey, n, source[step]);
        for (int64_t at = 0; at < n * n; at += n) {
            add_difference(ex + at + 1, n - 1, 0.5, hz + at, hz + at + 1);
            if (at == 0)
                continue;
            add_difference(ey + at, n, 0.5, hz + at - n, hz + at);
            add_difference(hz + at - n, n - 1, 0.7, ex + at - n, ex + at - n + 1);
            add_difference(hz + at - n, n - 1, 0.7, ey + at - n, ey + at);
        }
    }
}

static void plan_floyd_warshall(struct ipro_problem *problem)
{
    problem->counts.flops = problem->items * (double)problem->operands.n;
}

/* RAJAPerf's version never feeds its output back, so only the last round shows. */
static void last_shorter_paths(const struct ipro_operands *o)
{
    IPRO_REALS(out, in);
    for (int64_t at = 0; at < o->n * o->n; at++)
        out[at] = fmin(in[at], in[at - at % o->n + o->n - 1] + in[o->n * (o->n - 1) + at % o->n]);
}

static void plan_gemm(struct ipro_problem *problem)
{
    int64_t inner = problem->operands.inner = problem->operands.n * 12 / 10;
    add_factors(problem, inner);
    problem->counts.flops = problem->items * (double)(1 + 3 * inner);
}

static void gemm(const struct ipro_operands *o)
{
    ipro_product(o->reals[0], o->n, 0, IPRO_ALPHA, o->reals[1], o->reals[2], o->inner);
}

static void plan_gemver(struct ipro_problem *problem)
{
    add_vectors(problem, IPRO_OUTPUT, 2);
    add_vectors(problem, IPRO_INPUT, 6);
    problem->counts.flops += (double)problem->operands.n;
}

static void gemver(const struct ipro_operands *o)
{
    IPRO_REALS(a, x, w, u1, v1, u2, v2, y, z);
    int64_t n = o->n;
    for (int64_t row = 0; row < n; row++) {
        ipro_combine(a + row * n, n, 1, a + row * n, u1[row], v1);
        ipro_combine(a + row * n, n, 1, a + row * n, u2[row], v2);
    }
    ipro_combine(x, n, 1, x, 1, z);
    add_transposed_product(x, IPRO_BETA, a, y, n);
    add_product(w, IPRO_ALPHA, a, x, n);
}

static void plan_gesummv(struct ipro_problem *problem)
{
    add_vectors(problem, IPRO_OUTPUT, 1);
    add_matrices(problem, 2);
    add_vectors(problem, IPRO_INPUT, 1);
    problem->counts.bytes_written = 8 * (double)problem->operands.n;
    problem->counts.flops += 3 * (double)problem->operands.n;
}

static void gesummv(const struct ipro_operands *o)
{
    IPRO_REALS(y, a, b, x);
    ipro_set_all(y, o->n, 0);
    add_product(y, IPRO_ALPHA, a, x, o->n);
    add_product(y, IPRO_BETA, b, x, o->n);
}

/* Each cell of the interior becomes `own` times itself plus `other` times each neighbour, there and back. */
static void relax(const struct ipro_operands *o, int dimensions, double own, double other, int steps)
{
    const int64_t n = o->n, rows = dimensions > 1 ? n - 2 : 1, planes = dimensions > 2 ? n - 2 : 1;
    for (int sweep = 0; sweep < 2 * steps; sweep++) {
        for (int64_t line = 0; line < planes * rows; line++) {
            int64_t at = 1 + (dimensions > 1) * (1 + line % rows) * n + (dimensions > 2) * (1 + line / rows) * n * n;
            double *to = o->reals[1 - sweep % 2] + at;
            const double *from = o->reals[sweep % 2] + at;
            for (int64_t i = 0; i < n - 2; i++) {
                double around = from[i - 1] + from[i + 1];
                around += dimensions > 1 ? from[i - n] + from[i + n] : 0;
                around += dimensions > 2 ? from[i - n * n] + from[i + n * n] : 0;
                to[i] = own * from[i] + other * around;
            }
        }
    }
}

static void heat(const struct ipro_operands *o)
{
    relax(o, 3, 0.25, 0.125, IPRO_HEAT_STEPS);
}

static void jacobi_line(const struct ipro_operands *o)
{
    relax(o, 1, 0.33333, 0.33333, IPRO_JACOBI_1D_STEPS);
}

static void jacobi_plane(const struct ipro_operands *o)
{
    relax(o, 2, 0.2, 0.2, IPRO_JACOBI_2D_STEPS);
}

static void plan_mvt(struct ipro_problem *problem)
{
    add_vectors(problem, IPRO_OUTPUT, 2);
    add_matrices(problem, 1);
    add_vectors(problem, IPRO_INPUT, 2);
    problem->counts.bytes_written = 16 * (double)problem->operands.n;
}

static void mvt(const struct ipro_operands *o)
{
    IPRO_REALS(x1, x2, a, y1, y2);
    add_product(x1, 1, a, y1, o->n);
    add_transposed_product(x2, 1, a, y2, o->n);
}

#define EACH_STEP(steps, read, written, flops) .per_item = {(steps) * (read), (steps) * (written), (steps) * (flops)}

const struct ipro_kernel ipro_polybench_group[] = {
    {"Polybench_2MM", 2, two_products, .outputs = 2, .per_item = {16, 16, 0}, .dimensions = 2, .is_cubic = true,
     .plan = plan_2mm},
    {"Polybench_3MM", 2, three_products, .outputs = 3, .per_item = {16, 24, 0}, .dimensions = 2, .is_cubic = true,
     .plan = plan_3mm},
    {"Polybench_ADI", 4, alternate_directions, .outputs = 2, EACH_STEP(IPRO_ADI_STEPS, 48, 48, 34), .dimensions = 2,
     .border = 2, .plan = plan_adi},
    {"Polybench_ATAX", 100, atax, .per_item = {16, 0, 4}, .dimensions = 2, .plan = plan_atax},
    {"Polybench_FDTD_2D", 8, fdtd, .outputs = 3, EACH_STEP(IPRO_FDTD_STEPS, 56, 24, 11), .dimensions = 2,
     .plan = plan_fdtd},
    {"Polybench_FLOYD_WARSHALL", 8, last_shorter_paths, .outputs = 1, .inputs = 1, .per_item = {8, 8, 0},
     .dimensions = 2, .is_signed = true, .is_cubic = true, .plan = plan_floyd_warshall},
    {"Polybench_GEMM", 4, gemm, .outputs = 1, .per_item = {0, 8, 0}, .dimensions = 2, .is_cubic = true,
     .plan = plan_gemm},
    {"Polybench_GEMVER", 20, gemver, .outputs = 1, .per_item = {24, 8, 10}, .dimensions = 2, .plan = plan_gemver},
    {"Polybench_GESUMMV", 120, gesummv, .per_item = {16, 0, 4}, .dimensions = 2, .plan = plan_gesummv},
    {"Polybench_HEAT_3D", 20, heat, .outputs = 2, EACH_STEP(IPRO_HEAT_STEPS, 16, 16, 30), .dimensions = 3, .border = 2},
    {"Polybench_JACOBI_1D", 100, jacobi_line, .outputs = 2, EACH_STEP(IPRO_JACOBI_1D_STEPS, 16, 16, 6), .border = 2},
    {"Polybench_JACOBI_2D", 50, jacobi_plane, .outputs = 2, EACH_STEP(IPRO_JACOBI_2D_STEPS, 16, 16, 10),
     .dimensions = 2, .border = 2},
    {"Polybench_MVT", 100, mvt, .per_item = {16, 0, 4}, .dimensions = 2, .plan = plan_mvt},
    {0},
};
