/* SPDX-License-Identifier: MIT */
/* The suite's group Apps. A mesh has `inner` nodes along each edge; a zone is known by its first corner, and the list
 * of the n zones is the first array of indices. */
#include "kernels/loops/forall.h"

#include <math.h>

struct slopes {
    double along_i, along_j, sum;
};

IPRO_BODY struct slopes slopes_of(const double *corner, int64_t edge)
{
    return (struct slopes){0.5 * (corner[1] + corner[edge + 1] - corner[0] - corner[edge]),
                           0.5 * (corner[edge] + corner[edge + 1] - corner[0] - corner[1]),
                           corner[0] + corner[1] + corner[edge] + corner[edge + 1]};
}

IPRO_LOOP(divergence)
{
    const double tiny = 1e-20;
    int64_t zone = o->indices[0][i];
    struct slopes x = slopes_of(o->reals[1] + zone, o->inner), y = slopes_of(o->reals[2] + zone, o->inner),
                  u = slopes_of(o->reals[3] + zone, o->inner), v = slopes_of(o->reals[4] + zone, o->inner);
    o->reals[0][zone] =
        (u.along_i * y.along_j - u.along_j * y.along_i + v.along_j * x.along_i - v.along_i * x.along_j) /
            (x.along_i * y.along_j - x.along_j * y.along_i + tiny) +
        v.sum / y.sum;
}

IPRO_KERNEL(Apps_DEL_DOT_VEC_2D)
{
    divergence(o, IPRO_BELOW(o->n));
}

IPRO_LOOP(filter)
{
    IPRO_REALS(out, in, taps);
    double sum = 0;
#pragma GCC unroll 16
    for (int tap = 0; tap < IPRO_TAPS; tap++)
        sum += taps[tap] * in[i + tap];
    out[i] = sum;
}

IPRO_KERNEL(Apps_FIR)
{
    filter(o, IPRO_BELOW(o->n));
}

/* An array with its shape, which is known only when the program runs. */
struct view {
    double *data;
    int64_t rows, columns;
};

IPRO_BODY double *element(struct view view, int64_t plane, int64_t row, int64_t column)
{
    return &view.data[(plane * view.rows + row) * view.columns + column];
}

IPRO_OUTER_LOOP(moments_through_views)
{
    struct view phi = {o->reals[0], IPRO_ENERGY_GROUPS, IPRO_MOMENTS}, ell = {o->reals[1], IPRO_MOMENTS, o->inner},
                psi = {o->reals[2], IPRO_ENERGY_GROUPS, o->inner};
    for (int group = 0; group < IPRO_ENERGY_GROUPS; group++) {
        for (int moment = 0; moment < IPRO_MOMENTS; moment++) {
            double sum = 0;
            for (int64_t direction = 0; direction < o->inner; direction++)
                sum += *element(ell, 0, moment, direction) * *element(psi, i, group, direction);
            *element(phi, i, group, moment) += sum;
        }
    }
}

IPRO_KERNEL(Apps_LTIMES)
{
    moments_through_views(o, IPRO_BELOW(o->n));
}

IPRO_OUTER_LOOP(moments)
{
    IPRO_REALS(phi, ell, psi);
    for (int64_t row = i * IPRO_ENERGY_GROUPS; row < (i + 1) * IPRO_ENERGY_GROUPS; row++) {
        for (int moment = 0; moment < IPRO_MOMENTS; moment++) {
            double sum = 0;
            for (int64_t direction = 0; direction < o->inner; direction++)
                sum += ell[moment * o->inner + direction] * psi[row * o->inner + direction];
            phi[row * IPRO_MOMENTS + moment] += sum;
        }
    }
}

IPRO_KERNEL(Apps_LTIMES_NOVIEW)
{
    moments(o, IPRO_BELOW(o->n));
}

/* The matrix is symmetric, so the coefficient towards a later zone is stored with that zone. */
IPRO_OUTER_LOOP(stencil)
{
    IPRO_REALS(b, x);
    double *const *matrix = o->reals + 2;
    int64_t zone = o->indices[0][i];
    double sum = matrix[IPRO_NEIGHBOURS / 2][zone] * x[zone];
#pragma GCC unroll 13
    for (int neighbour = 0; neighbour < IPRO_NEIGHBOURS / 2; neighbour++) {
        int64_t away = (ipro_neighbour_step(neighbour, 2) * o->inner + ipro_neighbour_step(neighbour, 1)) * o->inner +
                       ipro_neighbour_step(neighbour, 0);
        sum += matrix[neighbour][zone] * x[zone + away] + matrix[neighbour][zone - away] * x[zone - away];
    }
    b[zone] = sum;
}

IPRO_KERNEL(Apps_MATVEC_3D_STENCIL)
{
    stencil(o, IPRO_BELOW(o->n));
}

IPRO_BODY int64_t corner_of(const struct ipro_operands *o, int64_t zone, int corner)
{
    return zone + (corner & 1) + ((corner >> 1 & 1) + (corner >> 2) * o->inner) * o->inner;
}

IPRO_GATHERING_LOOP(spread_to_corners)
{
    IPRO_REALS(nodes, volumes);
    int64_t zone = o->indices[0][i];
    double eighth = 0.125 * volumes[zone];
#pragma GCC unroll 8
    for (int corner = 0; corner < 8; corner++)
        IPRO_ATOMIC_ADD(nodes[corner_of(o, zone, corner)], eighth);
}

IPRO_KERNEL(Apps_NODAL_ACCUMULATION_3D)
{
    spread_to_corners(o, IPRO_BELOW(o->n));
}

IPRO_LOOP(bulk_coefficients)
{
    IPRO_REALS(bulk, pressure, compression);
    bulk[i] = IPRO_ALPHA * (compression[i] + 1);
}

IPRO_LOOP(pressures)
{
    IPRO_REALS(bulk, pressure, compression, energy, volume);
    double value = bulk[i] * energy[i];
    value = fabs(value) < IPRO_GAMMA ? 0 : value;
    value = volume[i] >= IPRO_BETA ? 0 : value;
    pressure[i] = IPRO_MOST(value, -IPRO_ALPHA);
}

IPRO_KERNEL(Apps_PRESSURE)
{
    bulk_coefficients(o, IPRO_BELOW(o->n));
    pressures(o, IPRO_BELOW(o->n));
}

struct vector {
    double x, y, z;
};

IPRO_BODY struct vector diagonal(const struct ipro_operands *o, int64_t zone, int to, int from)
{
    IPRO_REALS(volumes, x, y, z);
    int64_t head = corner_of(o, zone, to), tail = corner_of(o, zone, from);
    return (struct vector){x[head] - x[tail], y[head] - y[tail], z[head] - z[tail]};
}

/* (a + b) . (c x d) */
IPRO_BODY double triple(struct vector a, struct vector b, struct vector c, struct vector d)
{
    return (a.x + b.x) * (c.y * d.z - c.z * d.y) + (a.y + b.y) * (c.z * d.x - c.x * d.z) +
           (a.z + b.z) * (c.x * d.y - c.y * d.x);
}

IPRO_OUTER_LOOP(hexahedra)
{
    int64_t zone = o->indices[0][i];
    struct vector d71 = diagonal(o, zone, 7, 1), d72 = diagonal(o, zone, 7, 2), d74 = diagonal(o, zone, 7, 4),
                  d30 = diagonal(o, zone, 3, 0), d50 = diagonal(o, zone, 5, 0), d60 = diagonal(o, zone, 6, 0);
    o->reals[0][zone] =
        (triple(d71, d60, d72, d30) + triple(d72, d50, d74, d60) + triple(d74, d30, d71, d50)) * (1.0 / 12);
}

IPRO_KERNEL(Apps_VOL3D)
{
    hexahedra(o, IPRO_BELOW(o->n));
}

IPRO_OUTER_LOOP(mean_of_corners)
{
    IPRO_REALS(zones, nodes);
    int64_t zone = o->indices[0][i];
    double sum = 0;
#pragma GCC unroll 8
    for (int corner = 0; corner < 8; corner++)
        sum += nodes[corner_of(o, zone, corner)];
    zones[zone] = 0.125 * sum;
}

IPRO_KERNEL(Apps_ZONAL_ACCUMULATION_3D)
{
    mean_of_corners(o, IPRO_BELOW(o->n));
}
