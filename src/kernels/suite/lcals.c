/* SPDX-License-Identifier: MIT */
/* The group Lcals, from the Livermore loops. */
#include "kernels/suite/reference.h"

enum { COLUMNS = 10 }; /* of the predictors' fourteen, those that are used */

static void plan_differences(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_OUTPUT, 1, COLUMNS * problem->operands.n);
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, problem->operands.n);
}

/* Each column becomes the newest value less the sum of the columns before it. */
static void predict_by_differences(const struct ipro_operands *o)
{
    IPRO_REALS(columns, newest);
    int64_t n = o->n;
    for (int k = 1; k < COLUMNS - 1; k++)
        ipro_combine(columns + k * n, n, 1, columns + k * n, 1, columns + (k - 1) * n);
    for (int k = COLUMNS - 1; k > 0; k--)
        ipro_combine(columns + k * n, n, 1, newest, -1, columns + (k - 1) * n);
    memcpy(columns, newest, (size_t)n * sizeof(double));
}

static void equation_of_state(const struct ipro_operands *o)
{
    IPRO_REALS(x, y, z, u);
    const double r = IPRO_ALPHA, t = IPRO_BETA, q = IPRO_GAMMA;
    const double weights[] = {1, t * r * r, t * r, t, t * t * q * q, t * t * q, t * t};
    ipro_combine(x, o->n, r, z, r * r, y);
    for (size_t ahead = 0; ahead < IPRO_COUNT_OF(weights); ahead++)
        ipro_combine(x, o->n, 1, x, weights[ahead], u + ahead);
}

static void differences(const struct ipro_operands *o)
{
    ipro_combine(o->reals[0], o->n, 1, o->reals[1] + 1, -1, o->reals[1]);
}

static void plan_position(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_INDEX, IPRO_OUTPUT, 1, 1);
}

/* Twice, so that it matters which comes first. */
static void plant_minimum(const struct ipro_operands *o)
{
    o->reals[1][o->n / 2] = o->reals[1][o->n - 1] = -1e10;
}

static void planted_minimum(const struct ipro_operands *o)
{
    *o->reals[0] = -1e10;
    *o->indices[0] = o->n / 2;
}

static void sums_of_pairs(const struct ipro_operands *o)
{
    ipro_combine(o->reals[0] + 1, o->n - 1, 1, o->reals[1], 1, o->reals[1] + 1);
}

static void recur_twice(const struct ipro_operands *o)
{
    IPRO_REALS(b, s, sa, sb);
    for (int64_t i = 0; i < o->n; i++) {
        double between = sa[i] + s[i] * (sb[i] - 1);
        s[i] = sa[i] + between * (sb[i] - 1);
        b[i] = s[i] + between;
    }
}

static void hydro_line(const struct ipro_operands *o)
{
    IPRO_REALS(x, y, z);
    ipro_combine(x, o->n, IPRO_ALPHA, z + 10, IPRO_BETA, z + 11);
    for (int64_t i = 0; i < o->n; i++)
        x[i] = x[i] * y[i] + IPRO_GAMMA;
}

static void plan_hydro_plane(struct ipro_problem *problem)
{
    problem->terms = 1000; /* its forces are small differences of larger ones */
}

static void hydro_plane(const struct ipro_operands *o)
{
    IPRO_REALS(east, south, u, v, next_r, next_z, pressure, viscosity, mass, r, z);
    const int64_t n = o->n, around[] = {1, -1, -n, n};
    for (int64_t at = n; at < n * n - n; at++) {
        if (at % n == 0 || at % n == n - 1)
            continue;
        east[at] = ((pressure[at + n - 1] - pressure[at - 1]) + (viscosity[at + n - 1] - viscosity[at - 1])) /
                   (mass[at + n - 1] + mass[at - 1]) * (r[at - 1] + r[at]);
        south[at] = ((pressure[at - 1] - pressure[at]) + (viscosity[at - 1] - viscosity[at])) /
                    (mass[at - 1] + mass[at]) * (r[at - n] + r[at]);
    }
    for (int64_t at = n; at < n * n - n; at++) {
        if (at % n == 0 || at % n == n - 1)
            continue;
        const double weights[] = {east[at], -east[at - 1], -south[at], south[at + n]};
        for (size_t side = 0; side < IPRO_COUNT_OF(around); side++) {
            u[at] -= IPRO_ALPHA * weights[side] * (z[at + around[side]] - z[at]);
            v[at] -= IPRO_ALPHA * weights[side] * (r[at + around[side]] - r[at]);
        }
        ipro_combine(next_r + at, 1, 1, r + at, IPRO_GAMMA, u + at);
        ipro_combine(next_z + at, 1, 1, z + at, IPRO_GAMMA, v + at);
    }
}

static void plan_integration(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, COLUMNS * problem->operands.n);
}

static void predict_by_integration(const struct ipro_operands *o)
{
    IPRO_REALS(predicted, columns);
    memcpy(predicted, columns, (size_t)o->n * sizeof(double));
    for (int k = COLUMNS - 1; k > 0; k--)
        ipro_combine(predicted, o->n, 1, predicted, k < 3 ? IPRO_ALPHA : IPRO_GAMMA * k, columns + k * o->n);
}

static void planck(const struct ipro_operands *o)
{
    IPRO_REALS(y, w, u, v, x);
    for (int64_t i = 0; i < o->n; i++) {
        y[i] = 1 / (v[i] / u[i]);
        w[i] = x[i] / expm1(y[i]);
    }
}

static void eliminate(const struct ipro_operands *o)
{
    IPRO_REALS(out, in, y, z);
    ipro_combine(out + 1, o->n - 1, 1, y + 1, -1, in);
    for (int64_t i = 1; i < o->n; i++)
        out[i] *= z[i];
}

const struct ipro_kernel ipro_lcals_group[] = {
    {"Lcals_DIFF_PREDICT", 200, predict_by_differences, .per_item = {80, 80, 9}, .plan = plan_differences},
    {"Lcals_EOS", 500, equation_of_state, .outputs = 1, .inputs = 3, .per_item = {24, 8, 16}},
    {"Lcals_FIRST_DIFF", 2000, differences, .outputs = 1, .inputs = 1, .per_item = {8, 8, 1}},
    {"Lcals_FIRST_MIN", 100, planted_minimum, .results = 1, .inputs = 1, .per_item = {8, 0, 0}, .plan = plan_position,
     .prepare = plant_minimum},
    {"Lcals_FIRST_SUM", 2000, sums_of_pairs, .outputs = 1, .inputs = 1, .per_item = {8, 8, 1}},
    {"Lcals_GEN_LIN_RECUR", 500, recur_twice, .outputs = 2, .inputs = 2, .per_item = {48, 32, 6}},
    {"Lcals_HYDRO_1D", 1000, hydro_line, .outputs = 1, .inputs = 2, .per_item = {16, 8, 5}},
    {"Lcals_HYDRO_2D", 100, hydro_plane, .outputs = 6, .inputs = 5, .per_item = {96, 48, 44}, .dimensions = 2,
     .border = 2, .plan = plan_hydro_plane},
    {"Lcals_INT_PREDICT", 400, predict_by_integration, .outputs = 1, .per_item = {80, 8, 17}, .plan = plan_integration},
    {"Lcals_PLANCKIAN", 50, planck, .outputs = 2, .inputs = 3, .per_item = {24, 16, 4}},
    {"Lcals_TRIDIAG_ELIM", 1000, eliminate, .outputs = 1, .inputs = 3, .per_item = {24, 8, 2}},
    {0},
};
