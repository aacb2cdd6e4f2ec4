/* SPDX-License-Identifier: MIT */
/* The group Comm. Each rank has a cube of n cells with a halo of one; the ranks make a grid that wraps around. */
#include "kernels/suite/reference.h"

enum { SENT, RECEIVED, GRID };

static int64_t values_of_halo(int64_t n)
{
    return IPRO_HALO_VARIABLES * ((n + 2) * (n + 2) * (n + 2) - n * n * n);
}

/* The rank that lies so many steps along each axis. The grid of ranks is as near to a cube as their number allows. */
static int rank_towards(const struct ipro_world *world, const int steps[3])
{
    int rank = 0;
    for (int axis = 0, stride = 1, left = world->size; axis < 3; axis++) {
        int extent = (int)ceil(pow(left, 1.0 / (3 - axis)) - 1e-9);
        while (left % extent != 0)
            extent++;
        rank += (world->rank / stride + steps[axis] + extent) % extent * stride;
        stride *= extent;
        left /= extent;
    }
    return rank;
}

static int rank_of_neighbour(const struct ipro_world *world, int neighbour)
{
    return rank_towards(world, (int[]){ipro_neighbour_step(neighbour, 0), ipro_neighbour_step(neighbour, 1),
                                       ipro_neighbour_step(neighbour, 2)});
}

static int64_t start_of(int64_t n, int neighbour)
{
    int64_t start = 0;
    while (neighbour-- > 0)
        start += IPRO_HALO_VARIABLES * ipro_halo_cells(n, neighbour);
    return start;
}

static void exchange(const struct ipro_operands *o, const double *sent, double *received)
{
    struct ipro_message messages[IPRO_NEIGHBOURS];
    size_t start = 0;
    for (int neighbour = 0; neighbour < IPRO_NEIGHBOURS; neighbour++) {
        size_t count = IPRO_HALO_VARIABLES * (size_t)ipro_halo_cells(o->n, neighbour);
        messages[neighbour] = (struct ipro_message){sent + start, received + start,
                                                    count,        rank_of_neighbour(o->world, neighbour),
                                                    neighbour,    IPRO_NEIGHBOURS - 1 - neighbour};
        start += count;
    }
    ipro_world_exchange(o->world, messages, IPRO_NEIGHBOURS);
}

static void plan_buffers(struct ipro_problem *problem, enum ipro_use sent, enum ipro_use received)
{
    int64_t values = values_of_halo(problem->operands.n);
    const struct ipro_work_counts *each = &problem->kernel->per_item;
    ipro_problem_add(problem, IPRO_REAL, sent, 1, values);
    ipro_problem_add(problem, IPRO_REAL, received, 1, values);
    problem->counts =
        (struct ipro_work_counts){each->bytes_read * (double)values, each->bytes_written * (double)values, 0};
    problem->operands.exchange = exchange;
}

static void add_grid(struct ipro_problem *problem)
{
    int64_t n = problem->operands.n;
    ipro_problem_add(problem, IPRO_REAL, IPRO_OUTPUT, 1, IPRO_HALO_VARIABLES * (n + 2) * (n + 2) * (n + 2));
    ipro_problem_add(problem, IPRO_INDEX, IPRO_INPUT, 2, values_of_halo(n));
    problem->footprint = 6 * sizeof(double) * (double)values_of_halo(n); /* of the grid, only its two outer layers */
}

static void plan_packing(struct ipro_problem *problem)
{
    plan_buffers(problem, IPRO_OUTPUT, IPRO_INPUT);
    add_grid(problem);
}

static void plan_messages(struct ipro_problem *problem)
{
    plan_buffers(problem, IPRO_INPUT, IPRO_OUTPUT);
}

static void plan_exchange(struct ipro_problem *problem)
{
    plan_buffers(problem, IPRO_SCRATCH, IPRO_SCRATCH);
    add_grid(problem);
}

static void list_cells(const struct ipro_operands *o)
{
    int64_t n = o->n, count = 0;
    for (int piece = 0; piece < IPRO_NEIGHBOURS * IPRO_HALO_VARIABLES; piece++) {
        int neighbour = piece / IPRO_HALO_VARIABLES;
        for (int64_t cell = 0; cell < ipro_halo_cells(n, neighbour); cell++, count++) {
            int64_t inside = 0, outside = 0, stride = 1, rest = cell;
            for (int axis = 0; axis < 3; axis++, stride *= n + 2) {
                int step = ipro_neighbour_step(neighbour, axis);
                int64_t place = step < 0 ? 1 : step > 0 ? n : 1 + rest % n;
                rest /= step == 0 ? n : 1;
                inside += place * stride;
                outside += (place + step) * stride;
            }
            o->indices[0][count] = piece % IPRO_HALO_VARIABLES * stride + inside;
            o->indices[1][count] = piece % IPRO_HALO_VARIABLES * stride + outside;
        }
    }
}

/* The references use no list. They go through the grid, and find the halo by its coordinates. */
struct halo_cell {
    int64_t at;
    int steps[3];
    int64_t inwards; /* to the cell of the cube that it touches */
};

static bool next_halo_cell(struct halo_cell *cell, int64_t n)
{
    const int64_t edge = n + 2;
    while (++cell->at < IPRO_HALO_VARIABLES * edge * edge * edge) {
        cell->inwards = 0;
        for (int64_t axis = 0, stride = 1; axis < 3; axis++, stride *= edge) {
            int64_t place = cell->at / stride % edge;
            cell->steps[axis] = (place > n) - (place < 1);
            cell->inwards -= cell->steps[axis] * stride;
        }
        if (cell->inwards != 0)
            return true;
        cell->at += n - 1;
    }
    return false;
}

static void pack_and_unpack(const struct ipro_operands *o)
{
    IPRO_REALS(sent, received, grid);
    int64_t next[IPRO_NEIGHBOURS];
    for (int neighbour = 0; neighbour < IPRO_NEIGHBOURS; neighbour++)
        next[neighbour] = start_of(o->n, neighbour);
    for (struct halo_cell cell = {.at = -1}; next_halo_cell(&cell, o->n);) {
        int side = 13 + cell.steps[0] + 3 * cell.steps[1] + 9 * cell.steps[2];
        int64_t place = next[side - (side > 13)]++;
        sent[place] = grid[cell.at + cell.inwards];
        grid[cell.at] = received[place];
    }
}

static void neighbours_buffers(const struct ipro_operands *o)
{
    for (int neighbour = 0; neighbour < IPRO_NEIGHBOURS; neighbour++) {
        int rank = rank_of_neighbour(o->world, neighbour);
        int64_t theirs = start_of(o->n, IPRO_NEIGHBOURS - 1 - neighbour);
        for (int64_t at = start_of(o->n, neighbour), end = start_of(o->n, neighbour + 1); at < end; at++)
            o->reals[RECEIVED][at] = ipro_first_value(rank, SENT, theirs++);
    }
}

static void neighbours_cells(const struct ipro_operands *o)
{
    for (struct halo_cell cell = {.at = -1}; next_halo_cell(&cell, o->n);)
        o->reals[GRID][cell.at] =
            ipro_first_value(rank_towards(o->world, cell.steps), GRID, cell.at + o->n * cell.inwards);
}

#define PACKING \
    200, pack_and_unpack, .per_item = {24, 16, 0}, .dimensions = 3, .plan = plan_packing, .prepare = list_cells
#define EXCHANGE \
    200, neighbours_cells, .per_item = {32, 24, 0}, .dimensions = 3, .needs_mpi = true, .plan = plan_exchange, \
                           .prepare = list_cells

const struct ipro_kernel ipro_comm_group[] = {
    {"Comm_HALO_EXCHANGE", EXCHANGE},
    {"Comm_HALO_EXCHANGE_FUSED", EXCHANGE},
    {"Comm_HALO_PACKING", PACKING},
    {"Comm_HALO_PACKING_FUSED", PACKING},
    {"Comm_HALO_SENDRECV", 200, neighbours_buffers, .per_item = {8, 8, 0}, .dimensions = 3, .needs_mpi = true,
     .plan = plan_messages},
    {0},
};
