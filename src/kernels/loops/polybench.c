/* SPDX-License-Identifier: MIT */
/* The suite's group Polybench. As in RAJAPerf, a product is a dot product for each element, and is not blocked. */
#include "kernels/loops/forall.h"

static struct ipro_operands with_arrays(const struct ipro_operands *o, double *result, double *left, double *right,
                                        int64_t inner)
{
    struct ipro_operands changed = *o;
    changed.reals[0] = result;
    changed.reals[1] = left;
    changed.reals[2] = right;
    changed.inner = inner;
    return changed;
}

IPRO_BODY double dot(const double *row, const double *other, int64_t stride, int64_t count)
{
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += row[k] * other[k * stride];
    return sum;
}

/* `step` says whether the product is scaled by alpha (1), or has beta added (2). */
IPRO_OUTER_LOOP(row_of_product)
{
    IPRO_REALS(result, left, right);
    double factor = o->step == 1 ? IPRO_ALPHA : 1, start = o->step == 2 ? IPRO_BETA : 0;
    for (int64_t j = 0; j < o->n; j++)
        result[i * o->n + j] = start + factor * dot(left + i * o->inner, right + j, o->n, o->inner);
}

enum product { PLAIN, SCALED, RAISED };

static void multiply(struct ipro_operands operands, enum product kind)
{
    operands.step = kind;
    row_of_product(&operands, IPRO_BELOW(operands.n));
}

IPRO_KERNEL(Polybench_2MM)
{
    IPRO_REALS(d, ab, a, b, c);
    multiply(with_arrays(o, ab, a, b, o->inner), SCALED);
    multiply(with_arrays(o, d, ab, c, o->n), RAISED);
}

IPRO_KERNEL(Polybench_3MM)
{
    IPRO_REALS(g, ab, cd, a, b, c, d);
    multiply(with_arrays(o, ab, a, b, o->inner), PLAIN);
    multiply(with_arrays(o, cd, c, d, ipro_3mm_extent(o->n)), PLAIN);
    multiply(with_arrays(o, g, ab, cd, o->n), PLAIN);
}

/* Implicit along line i and explicit across it, by Thomas's algorithm. Both ends are held at 1. */
IPRO_BODY void solve_line(const struct ipro_operands *o, double *to, const double *from, int64_t i, int64_t along,
                          int64_t across)
{
    const double rate = IPRO_GAMMA;
    double *slopes = o->reals[2] + i * o->n, *offsets = o->reals[3] + i * o->n;
    to += i * across;
    from += i * across;
    slopes[0] = 0;
    offsets[0] = to[0] = to[(o->n - 1) * along] = 1;
    for (int64_t j = 1; j < o->n - 1; j++) {
        const double *at = from + j * along;
        double pivot = 1 + 2 * rate - rate * slopes[j - 1];
        slopes[j] = rate / pivot;
        offsets[j] = (rate * (at[-across] + at[across] + offsets[j - 1]) + (1 - 2 * rate) * *at) / pivot;
    }
    for (int64_t j = o->n - 2; j > 0; j--)
        to[j * along] = slopes[j] * to[(j + 1) * along] + offsets[j];
}

IPRO_OUTER_LOOP(solve_column)
{
    solve_line(o, o->reals[1], o->reals[0], i, o->n, 1);
}

IPRO_OUTER_LOOP(solve_row)
{
    solve_line(o, o->reals[0], o->reals[1], i, 1, o->n);
}

IPRO_KERNEL(Polybench_ADI)
{
    for (int step = 0; step < IPRO_ADI_STEPS; step++) {
        solve_column(o, IPRO_BETWEEN(1, o->n - 1));
        solve_row(o, IPRO_BETWEEN(1, o->n - 1));
    }
}

IPRO_OUTER_LOOP(a_x)
{
    IPRO_REALS(y, ax, a, x);
    ax[i] = dot(x, a + i * o->n, 1, o->n);
}

IPRO_OUTER_LOOP(transposed_a_x)
{
    IPRO_REALS(y, ax, a);
    y[i] = dot(ax, a + i, o->n, o->n);
}

IPRO_KERNEL(Polybench_ATAX)
{
    a_x(o, IPRO_BELOW(o->n));
    transposed_a_x(o, IPRO_BELOW(o->n));
}

IPRO_LOOP(drive)
{
    IPRO_REALS(ex, ey, hz, source);
    ey[i] = source[o->step];
}

IPRO_GRID_LOOP(advance_ey)
{
    IPRO_REALS(ex, ey, hz);
    ey[i * o->n + j] -= 0.5 * (hz[i * o->n + j] - hz[(i - 1) * o->n + j]);
}

IPRO_GRID_LOOP(advance_ex)
{
    IPRO_REALS(ex, ey, hz);
    ex[i * o->n + j] -= 0.5 * (hz[i * o->n + j] - hz[i * o->n + j - 1]);
}

IPRO_GRID_LOOP(advance_hz)
{
    IPRO_REALS(ex, ey, hz);
    int64_t at = i * o->n + j;
    hz[at] -= 0.7 * (ex[at + 1] - ex[at] + ey[at + o->n] - ey[at]);
}

IPRO_KERNEL(Polybench_FDTD_2D)
{
    struct ipro_operands now = *o;
    for (now.step = 0; now.step < IPRO_FDTD_STEPS; now.step++) {
        drive(&now, IPRO_BELOW(o->n));
        advance_ey(&now, (struct ipro_range){1, o->n, 0, o->n});
        advance_ex(&now, (struct ipro_range){0, o->n, 1, o->n});
        advance_hz(&now, IPRO_GRID(o->n - 1, o->n - 1));
    }
}

IPRO_GRID_LOOP(shorter_path)
{
    IPRO_REALS(out, in);
    double direct = in[i * o->n + j], by_way_of = in[i * o->n + o->step] + in[o->step * o->n + j];
    out[i * o->n + j] = IPRO_LEAST(direct, by_way_of);
}

IPRO_KERNEL(Polybench_FLOYD_WARSHALL)
{
    struct ipro_operands via = *o;
    for (via.step = 0; via.step < o->n; via.step++)
        shorter_path(&via, IPRO_GRID(o->n, o->n));
}

IPRO_KERNEL(Polybench_GEMM)
{
    multiply(*o, SCALED);
}

#define GEMVER_OPERANDS IPRO_REALS(a, x, w, u1, v1, u2, v2, y, z)

IPRO_GRID_LOOP(add_outer_products)
{
    GEMVER_OPERANDS;
    a[i * o->n + j] += u1[i] * v1[j] + u2[i] * v2[j];
}

IPRO_OUTER_LOOP(add_transposed_a_y)
{
    GEMVER_OPERANDS;
    x[i] += IPRO_BETA * dot(y, a + i, o->n, o->n);
}

IPRO_LOOP(add_z)
{
    GEMVER_OPERANDS;
    x[i] += z[i];
}

IPRO_OUTER_LOOP(add_a_x)
{
    GEMVER_OPERANDS;
    w[i] += IPRO_ALPHA * dot(x, a + i * o->n, 1, o->n);
}

IPRO_KERNEL(Polybench_GEMVER)
{
    add_outer_products(o, IPRO_GRID(o->n, o->n));
    add_transposed_a_y(o, IPRO_BELOW(o->n));
    add_z(o, IPRO_BELOW(o->n));
    add_a_x(o, IPRO_BELOW(o->n));
}

IPRO_OUTER_LOOP(two_products)
{
    IPRO_REALS(y, a, b, x);
    double of_a = 0, of_b = 0;
    for (int64_t j = 0; j < o->n; j++) {
        of_a += a[i * o->n + j] * x[j];
        of_b += b[i * o->n + j] * x[j];
    }
    y[i] = IPRO_ALPHA * of_a + IPRO_BETA * of_b;
}

IPRO_KERNEL(Polybench_GESUMMV)
{
    two_products(o, IPRO_BELOW(o->n));
}

/* The loop writes the first array from the second. Each step goes from the kernel's first array and back to it. */
static void there_and_back(const struct ipro_operands *o, void (*loop)(const struct ipro_operands *, struct ipro_range),
                           struct ipro_range range, int steps)
{
    struct ipro_operands swapped = with_arrays(o, o->reals[1], o->reals[0], 0, 0);
    for (int step = 0; step < steps; step++) {
        loop(&swapped, range);
        loop(o, range);
    }
}

/* i counts the rows of the interior. */
IPRO_GRID_LOOP(diffuse)
{
    int64_t n = o->n, at = ((i / (n - 2) + 1) * n + i % (n - 2) + 1) * n + j;
    const double *from = o->reals[1] + at;
    o->reals[0][at] = *from + 0.125 * (from[n * n] - 2 * *from + from[-n * n]) +
                      0.125 * (from[n] - 2 * *from + from[-n]) + 0.125 * (from[1] - 2 * *from + from[-1]);
}

IPRO_KERNEL(Polybench_HEAT_3D)
{
    there_and_back(o, diffuse, (struct ipro_range){0, (o->n - 2) * (o->n - 2), 1, o->n - 1}, IPRO_HEAT_STEPS);
}

IPRO_LOOP(smooth_line)
{
    IPRO_REALS(to, from);
    to[i] = 0.33333 * (from[i - 1] + from[i] + from[i + 1]);
}

IPRO_KERNEL(Polybench_JACOBI_1D)
{
    there_and_back(o, smooth_line, IPRO_BETWEEN(1, o->n - 1), IPRO_JACOBI_1D_STEPS);
}

IPRO_GRID_LOOP(smooth_plane)
{
    IPRO_REALS(to, from);
    int64_t at = i * o->n + j;
    to[at] = 0.2 * (from[at] + from[at - 1] + from[at + 1] + from[at - o->n] + from[at + o->n]);
}

IPRO_KERNEL(Polybench_JACOBI_2D)
{
    there_and_back(o, smooth_plane, IPRO_INTERIOR(o->n), IPRO_JACOBI_2D_STEPS);
}

IPRO_OUTER_LOOP(add_by_rows)
{
    IPRO_REALS(x1, x2, a, y1);
    x1[i] += dot(y1, a + i * o->n, 1, o->n);
}

IPRO_OUTER_LOOP(add_by_columns)
{
    IPRO_REALS(x1, x2, a, y1, y2);
    x2[i] += dot(y2, a + i, o->n, o->n);
}

IPRO_KERNEL(Polybench_MVT)
{
    add_by_rows(o, IPRO_BELOW(o->n));
    add_by_columns(o, IPRO_BELOW(o->n));
}
