/* SPDX-License-Identifier: MIT */
/* The group Apps, but for the six kernels whose long bodies have no short definition. */
#include "kernels/suite/reference.h"

static bool is_zone(int64_t node, int64_t edge, int dimensions)
{
    for (; dimensions > 0; dimensions--, node /= edge)
        if (node % edge == 0 || node % edge > edge - 3)
            return false;
    return true;
}

static void list_zones_of(const struct ipro_operands *o, int dimensions)
{
    for (int64_t node = 0, count = 0; count < o->n; node++)
        if (is_zone(node, o->inner, dimensions))
            o->indices[0][count++] = node;
}

static void list_zones(const struct ipro_operands *o)
{
    list_zones_of(o, 3);
}

/* The first inputs become coordinates: those of a regular mesh, each moved a little. */
static void make_mesh(const struct ipro_operands *o, int dimensions)
{
    int64_t nodes = o->inner * o->inner * (dimensions == 3 ? o->inner : 1), stride = 1;
    list_zones_of(o, dimensions);
    for (int axis = 0; axis < dimensions; axis++, stride *= o->inner)
        for (int64_t node = 0; node < nodes; node++)
            o->reals[1 + axis][node] = 0.3 * o->reals[1 + axis][node] + (double)(node / stride % o->inner);
}

static void make_plane_mesh(const struct ipro_operands *o)
{
    make_mesh(o, 2);
}

static void make_solid_mesh(const struct ipro_operands *o)
{
    make_mesh(o, 3);
}

/* Differences of coordinates lose digits in proportion to the length of the mesh. */
static void plan_mesh(struct ipro_problem *problem)
{
    problem->terms = 4 * (double)(problem->operands.inner * problem->operands.inner);
}

/* By Green's theorem: the flux through the four sides, over the area. */
static void divergence(const struct ipro_operands *o)
{
    IPRO_REALS(result, x, y, u, v);
    const int64_t around[] = {0, 1, o->inner + 1, o->inner, 0};
    for (const int64_t *zone = o->indices[0]; zone < o->indices[0] + o->n; zone++) {
        double flux = 0, area = 0, all_v = 0, all_y = 0;
        for (int side = 0; side < 4; side++) {
            int64_t from = *zone + around[side], to = *zone + around[side + 1];
            flux += (u[from] + u[to]) * (y[to] - y[from]) - (v[from] + v[to]) * (x[to] - x[from]);
            area += ((x[from] - x[*zone]) + (x[to] - x[*zone])) * (y[to] - y[from]);
            all_v += v[from];
            all_y += y[from];
        }
        result[*zone] = flux / area + all_v / all_y;
    }
}

static void plan_filter(struct ipro_problem *problem)
{
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, IPRO_TAPS);
    problem->terms = 1000; /* its taps cancel */
}

static void set_taps(const struct ipro_operands *o)
{
    for (int tap = 0; tap < IPRO_TAPS; tap++)
        o->reals[2][tap] = tap % 5 == 0 ? 3 : -1;
}

static void filter(const struct ipro_operands *o)
{
    IPRO_REALS(out, in, taps);
    ipro_set_all(out, o->n, 0);
    for (int tap = 0; tap < IPRO_TAPS; tap++)
        ipro_combine(out, o->n, 1, out, taps[tap], in + tap);
}

static void plan_moments(struct ipro_problem *problem)
{
    int64_t zones = (int64_t)fmax(round(problem->items / IPRO_DIRECTIONS / IPRO_ENERGY_GROUPS), 1);
    int64_t rows = zones * IPRO_ENERGY_GROUPS;
    problem->operands.n = zones;
    problem->operands.inner = IPRO_DIRECTIONS;
    problem->items = (double)(rows * IPRO_DIRECTIONS);
    ipro_problem_add(problem, IPRO_REAL, IPRO_OUTPUT, 1, rows * IPRO_MOMENTS);
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, IPRO_MOMENTS * IPRO_DIRECTIONS);
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, 1, rows * IPRO_DIRECTIONS);
    problem->counts = (struct ipro_work_counts){problem->footprint, 8 * (double)(rows * IPRO_MOMENTS),
                                                2 * problem->items * IPRO_MOMENTS};
}

static void moments(const struct ipro_operands *o)
{
    IPRO_REALS(phi, ell, psi);
    for (int64_t at = 0; at < o->n * IPRO_ENERGY_GROUPS * IPRO_DIRECTIONS; at++)
        for (int moment = 0; moment < IPRO_MOMENTS; moment++)
            phi[at / IPRO_DIRECTIONS * IPRO_MOMENTS + moment] +=
                ell[moment * IPRO_DIRECTIONS + at % IPRO_DIRECTIONS] * psi[at];
}

/* Row by row, and one diagonal of the matrix at a time. */
static void stencil(const struct ipro_operands *o)
{
    IPRO_REALS(b, x);
    const int64_t edge = o->inner, length = edge - 3;
    for (int64_t row = 0; row < length * length; row++) {
        int64_t first = ((1 + row / length) * edge + 1 + row % length) * edge + 1;
        ipro_set_all(b + first, length, 0);
        for (int cell = 0; cell < 27; cell++) {
            int64_t away = (cell / 9 - 1) * edge * edge + (cell / 3 % 3 - 1) * edge + cell % 3 - 1;
            const double *diagonal = away <= 0 ? o->reals[2 + cell] : o->reals[2 + 26 - cell] + away;
            for (int64_t at = first; at < first + length; at++)
                b[at] += diagonal[at] * x[at + away];
        }
    }
}

static int64_t corner_offset(int corner, int64_t edge)
{
    return corner % 2 + corner / 2 % 2 * edge + corner / 4 * edge * edge;
}

static void spread_to_corners(const struct ipro_operands *o)
{
    IPRO_REALS(nodes, volumes);
    for (int corner = 0; corner < 8; corner++)
        for (const int64_t *zone = o->indices[0]; zone < o->indices[0] + o->n; zone++)
            nodes[*zone + corner_offset(corner, o->inner)] += volumes[*zone] / 8;
}

/* So that the last case, too, is met. */
static void spread_energies(const struct ipro_operands *o)
{
    ipro_combine(o->reals[3], o->n, 2, o->reals[3], 0, o->reals[3]);
    ipro_combine(o->reals[4], o->n, 2, o->reals[4], 0, o->reals[4]);
}

static void pressures(const struct ipro_operands *o)
{
    IPRO_REALS(bulk, pressure, compression, energy, volume);
    for (int64_t i = 0; i < o->n; i++) {
        bulk[i] = IPRO_ALPHA * compression[i] + IPRO_ALPHA;
        bool counts = volume[i] < IPRO_BETA && fabs(bulk[i] * energy[i]) >= IPRO_GAMMA;
        pressure[i] = counts ? fmax(bulk[i] * energy[i], -IPRO_ALPHA) : 0;
    }
}

/* By Gauss's theorem: a third of the sum over the faces of centre times area. */
static void hexahedra(const struct ipro_operands *o)
{
    static const int faces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
    for (const int64_t *zone = o->indices[0]; zone < o->indices[0] + o->n; zone++) {
        double at[3][8], volume = 0;
        for (int axis = 0; axis < 3; axis++)
            for (int corner = 0; corner < 8; corner++)
                at[axis][corner] =
                    o->reals[1 + axis][*zone + corner_offset(corner, o->inner)] - o->reals[1 + axis][*zone];
        for (int face = 0; face < 6; face++) {
            for (int axis = 0; axis < 3; axis++) {
                const int *c = faces[face];
                const double *x = at[axis], *y = at[(axis + 1) % 3], *z = at[(axis + 2) % 3];
                volume += (x[c[0]] + x[c[1]] + x[c[2]] + x[c[3]]) *
                          ((y[c[2]] - y[c[0]]) * (z[c[3]] - z[c[1]]) - (z[c[2]] - z[c[0]]) * (y[c[3]] - y[c[1]]));
            }
        }
        o->reals[0][*zone] = volume / 24;
    }
}

static void mean_of_corners(const struct ipro_operands *o)
{
    IPRO_REALS(zones, nodes);
    for (int corner = 0; corner < 8; corner++)
        for (const int64_t *zone = o->indices[0]; zone < o->indices[0] + o->n; zone++)
            zones[*zone] = (corner > 0 ? zones[*zone] : 0) + nodes[*zone + corner_offset(corner, o->inner)] / 8;
}

#define SOLID_MESH .dimensions = 3, .is_mesh = true

const struct ipro_kernel ipro_apps_group[] = {
    {"Apps_DEL_DOT_VEC_2D", 100, divergence, .outputs = 1, .inputs = 4, .per_item = {40, 8, 54}, .dimensions = 2,
     .is_mesh = true, .plan = plan_mesh, .prepare = make_plane_mesh},
    {"Apps_FIR", 160, filter, .outputs = 1, .inputs = 1, .per_item = {8, 8, 32}, .plan = plan_filter,
     .prepare = set_taps},
    {"Apps_LTIMES", 50, moments, .plan = plan_moments},
    {"Apps_LTIMES_NOVIEW", 50, moments, .plan = plan_moments},
    {"Apps_MATVEC_3D_STENCIL", 100, stencil, .outputs = 1, .inputs = 15, .per_item = {128, 8, 53}, SOLID_MESH,
     .prepare = list_zones},
    {"Apps_NODAL_ACCUMULATION_3D", 100, spread_to_corners, .outputs = 1, .inputs = 1, .per_item = {24, 8, 9},
     SOLID_MESH, .prepare = list_zones},
    {"Apps_PRESSURE", 700, pressures, .outputs = 2, .inputs = 3, .per_item = {32, 16, 3}, .is_signed = true,
     .prepare = spread_energies},
    {"Apps_VOL3D", 100, hexahedra, .outputs = 1, .inputs = 3, .per_item = {24, 8, 72}, SOLID_MESH, .plan = plan_mesh,
     .prepare = make_solid_mesh},
    {"Apps_ZONAL_ACCUMULATION_3D", 100, mean_of_corners, .outputs = 1, .inputs = 1, .per_item = {16, 8, 8}, SOLID_MESH,
     .prepare = list_zones},
    {0},
};
