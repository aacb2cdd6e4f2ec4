/* SPDX-License-Identifier: MIT */
#include "kernels/suite/problem.h"

#include "kernels/scramble.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A kernel may read the guard after an input. Arrays start at different places in a page, so that many can be cached.
 */
enum { GUARD_BYTES = 128, PAGE_BYTES = 4096, STAGGER_BYTES = 192, LEAST_TERMS = 64 };

static size_t bytes_of(const struct ipro_array *array)
{
    return array->count * (array->element == IPRO_INT ? sizeof(int) : sizeof(double)) + 2 * GUARD_BYTES;
}

static size_t in_pages(size_t bytes)
{
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

void ipro_problem_add(struct ipro_problem *problem, enum ipro_element element, enum ipro_use use, int arrays,
                      int64_t count)
{
    for (int i = 0; i < arrays && count > 0; i++) {
        struct ipro_array array = {element, use, (size_t)count,
                                   problem->bytes + problem->arrays.count * STAGGER_BYTES % PAGE_BYTES};
        problem->bytes = in_pages(array.offset + bytes_of(&array));
        problem->output_bytes += use == IPRO_OUTPUT ? in_pages(bytes_of(&array)) : 0;
        problem->footprint += (double)(bytes_of(&array) - 2 * GUARD_BYTES);
        IPRO_PUSH(problem->arrays, array);
    }
}

void ipro_problem_plan(struct ipro_problem *problem, const struct ipro_kernel *kernel, double size,
                       const struct ipro_world *world)
{
    int dimensions = kernel->dimensions > 1 ? kernel->dimensions : 1;
    double edge = fmax(round(pow(size, 1.0 / dimensions)), 2), items = pow(edge, dimensions);
    /* Around a mesh's zones lies a layer of others, for stencils to read. */
    int64_t length = (int64_t)edge + (kernel->is_mesh ? 3 : kernel->border), cells = 1;
    for (int axis = 0; axis < dimensions; axis++)
        cells *= length;
    const struct ipro_work_counts *each = &kernel->per_item;
    *problem = (struct ipro_problem){
        .kernel = kernel,
        .operands = {.n = kernel->is_mesh ? (int64_t)items : length, .inner = length, .workers = 1, .world = world},
        .items = items,
        .counts = {each->bytes_read * items, each->bytes_written * items, each->flops * items},
        .terms = kernel->sums_items ? items : 0,
    };
    ipro_problem_add(problem, IPRO_REAL, IPRO_OUTPUT, 1, kernel->results);
    ipro_problem_add(problem, IPRO_REAL, IPRO_OUTPUT, kernel->outputs, cells);
    ipro_problem_add(problem, IPRO_REAL, IPRO_INPUT, kernel->inputs, cells);
    ipro_problem_add(problem, IPRO_INDEX, IPRO_INPUT, kernel->is_mesh, (int64_t)items);
    if (kernel->plan)
        kernel->plan(problem);
}

void ipro_problem_free(struct ipro_problem *problem)
{
    free(problem->arrays.items);
}

size_t ipro_problem_bytes(const struct ipro_problem *problem)
{
    return problem->bytes + 2 * problem->output_bytes;
}

static uint64_t bits_for(int rank, size_t array, size_t index)
{
    return ipro_scramble(((uint64_t)rank << 5 | array) * 0x10000000001 + index);
}

static double real_from(uint64_t bits)
{
    return 0.5 + (double)(int64_t)(bits >> 11) * 0x1p-53;
}

double ipro_first_value(int rank, int array, int64_t index)
{
    return real_from(bits_for(rank, (size_t)array, (size_t)index + GUARD_BYTES / sizeof(double)));
}

/* Outputs too, so that one which is not written is wrong. No two neighbours are alike, so a shift by one shows. */
static void fill(const struct ipro_problem *problem, size_t number)
{
    const struct ipro_array *array = &problem->arrays.items[number];
    void *start = problem->area + array->offset;
    size_t bytes = bytes_of(array);
    int rank = problem->operands.world->rank;
    double stretch = problem->kernel->is_signed ? 2 : 1, shift = problem->kernel->is_signed ? 2 : 0;
    for (size_t i = 0; array->element == IPRO_REAL && i < bytes / sizeof(double); i++)
        ((double *)start)[i] = real_from(bits_for(rank, number, i)) * stretch - shift;
    for (size_t i = 0; array->element == IPRO_INDEX && i < bytes / sizeof(int64_t); i++)
        ((int64_t *)start)[i] = (int64_t)(bits_for(rank, number, i) % IPRO_BINS);
    for (size_t i = 0; array->element == IPRO_INT && i < bytes / sizeof(int); i++)
        ((int *)start)[i] = (int)(bits_for(rank, number, i) >> 40) - (1 << 23);
}

enum copy { FIRST, EXPECTED };

static void copy_outputs(const struct ipro_problem *problem, enum copy copy, bool restores)
{
    char *kept = problem->area + problem->bytes + copy * problem->output_bytes;
    for (size_t i = 0; i < problem->arrays.count; i++) {
        const struct ipro_array *array = &problem->arrays.items[i];
        if (array->use != IPRO_OUTPUT)
            continue;
        char *live = problem->area + array->offset;
        memcpy(restores ? live : kept, restores ? kept : live, bytes_of(array));
        kept += in_pages(bytes_of(array));
    }
}

void ipro_problem_set_up(struct ipro_problem *problem, void *area)
{
    struct ipro_operands *operands = &problem->operands;
    size_t counts[IPRO_INT + 1] = {0};
    problem->area = area;
    for (size_t i = 0; i < problem->arrays.count; i++) {
        enum ipro_element element = problem->arrays.items[i].element;
        void *data = problem->area + problem->arrays.items[i].offset + GUARD_BYTES;
        if (element == IPRO_REAL)
            operands->reals[counts[element]++] = data;
        else if (element == IPRO_INDEX)
            operands->indices[counts[element]++] = data;
        else
            operands->ints[counts[element]++] = data;
        fill(problem, i);
    }
    if (problem->kernel->prepare)
        problem->kernel->prepare(operands);
    copy_outputs(problem, FIRST, false);
    problem->kernel->reference(operands);
    copy_outputs(problem, EXPECTED, false);
}

void ipro_problem_restore(struct ipro_problem *problem)
{
    copy_outputs(problem, FIRST, true);
}

/* The data is of the order of 1, and a smaller result may come from cancellation. */
static double worst_of(const double *found, const double *expected, size_t count)
{
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        double error = fabs(found[i] - expected[i]);
        if (!(error <= worst))
            worst = isfinite(error) ? fmax(worst, error / fmax(fabs(expected[i]), 1)) : INFINITY;
    }
    return worst;
}

double ipro_problem_error(const struct ipro_problem *problem)
{
    const char *expected = problem->area + problem->bytes + EXPECTED * problem->output_bytes;
    double worst = 0;
    for (size_t i = 0; i < problem->arrays.count; i++) {
        const struct ipro_array *array = &problem->arrays.items[i];
        if (array->use != IPRO_OUTPUT)
            continue;
        const void *found = problem->area + array->offset;
        if (memcmp(found, expected, bytes_of(array)) != 0)
            worst = array->element == IPRO_REAL
                        ? fmax(worst, worst_of(found, (const void *)expected, bytes_of(array) / sizeof(double)))
                        : INFINITY;
        expected += in_pages(bytes_of(array));
    }
    return worst;
}

/* Roundings add up like a random walk. A bound for the worst case would hide a missing term in a long sum. */
double ipro_problem_tolerance(const struct ipro_problem *problem)
{
    return 16 * DBL_EPSILON * sqrt(fmax(problem->terms, LEAST_TERMS));
}
