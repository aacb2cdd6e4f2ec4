/* SPDX-License-Identifier: MIT */
/* A kernel's definition, and one instance of it: its arrays, their first values, and what they must become. */
#ifndef IPRO_KERNELS_SUITE_PROBLEM_H
#define IPRO_KERNELS_SUITE_PROBLEM_H

#include "base/memory.h"
#include "kernels/operands.h"
#include "kernels/world.h"

/* RAJAPerf's own counts: the distinct data that each loop touches, and every operation as written. */
struct ipro_work_counts {
    double bytes_read, bytes_written, flops;
};

struct ipro_problem;

struct ipro_kernel {
    const char *name;
    int64_t repetitions;             /* RAJAPerf's */
    ipro_kernel_function *reference; /* the same result by other means, and with none of the loops' code */
    /* The first arrays of reals, in this order. `results` is the length of one; the others are numbers of arrays that
     * cover the grid. */
    int results, outputs, inputs;
    struct ipro_work_counts per_item;
    int dimensions;  /* of the grid, if more than 1 */
    int border;      /* cells along an edge that are no items */
    bool is_mesh;    /* its items are zones, given by a list */
    bool is_signed;  /* inputs lie between -1 and 1, and not between 0.5 and 1.5 */
    bool sums_items; /* so its rounding grows with their number */
    bool is_cubic;   /* its work grows faster than its size */
    bool sorts;      /* and so needs fresh data for each repetition */
    bool needs_mpi;
    void (*plan)(struct ipro_problem *problem); /* for what the above cannot say; may be NULL */
    ipro_kernel_function *prepare;              /* for first values that are not random; likewise */
};

/* Each ends with a NULL name. */
extern const struct ipro_kernel ipro_stream_group[], ipro_basic_group[], ipro_lcals_group[], ipro_polybench_group[],
    ipro_algorithm_group[], ipro_apps_group[], ipro_comm_group[];

enum ipro_element { IPRO_REAL, IPRO_INDEX, IPRO_INT };
enum ipro_use { IPRO_INPUT, IPRO_OUTPUT, IPRO_SCRATCH };

struct ipro_array {
    enum ipro_element element;
    enum ipro_use use;
    size_t count;
    size_t offset; /* in the area, of the guard before it */
};

struct ipro_problem {
    const struct ipro_kernel *kernel;
    struct ipro_operands operands;
    double items;
    struct ipro_work_counts counts; /* of one repetition */
    double terms;                   /* how many roundings may add up in one result */
    double footprint;               /* the arrays' bytes */
    IPRO_VECTOR(struct ipro_array) arrays;
    size_t bytes;        /* of the arrays with their guards */
    size_t output_bytes; /* of each of the two copies that follow them: the outputs at first, and as expected */
    char *area;
};

/* Allocates none of the arrays. */
void ipro_problem_plan(struct ipro_problem *problem, const struct ipro_kernel *kernel, double size,
                       const struct ipro_world *world);
void ipro_problem_add(struct ipro_problem *problem, enum ipro_element element, enum ipro_use use, int arrays,
                      int64_t count);
void ipro_problem_free(struct ipro_problem *problem);

size_t ipro_problem_bytes(const struct ipro_problem *problem);
/* Lays the arrays out in that many bytes, and fills them. It then runs the reference, so restore them next. */
void ipro_problem_set_up(struct ipro_problem *problem, void *area);
void ipro_problem_restore(struct ipro_problem *problem);

/* After one repetition: the largest error of any output, or of the guards around them, and what it may be. */
double ipro_problem_error(const struct ipro_problem *problem);
double ipro_problem_tolerance(const struct ipro_problem *problem);

/* What an element of one of a rank's arrays starts as, if those are reals and come first. */
double ipro_first_value(int rank, int array, int64_t index);

#endif
