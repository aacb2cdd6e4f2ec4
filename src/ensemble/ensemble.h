/* SPDX-License-Identifier: MIT */
/* Many runs over one tree of names. A run has a cell at each node that it has, and at the others none: absent is not 0.
 * Node 0 stands for the whole run. Every text is interned in `strings`. */
#ifndef IPRO_ENSEMBLE_ENSEMBLE_H
#define IPRO_ENSEMBLE_ENSEMBLE_H

#include "base/error.h"
#include "ensemble/resources.h"
#include "profile/pop.h"

enum { IPRO_MAX_ENSEMBLE_METRICS = 32 };

struct ipro_ensemble_node {
    ipro_id parent;   /* below its own id; always 0 among functions */
    uint32_t depth;   /* 1 at a root */
    const char *name; /* key */
};

/* NAN where the run lacks the metric, or where one cannot be had from the other. */
struct ipro_figure {
    double self;
    double total;
};

struct ipro_ensemble_cell {
    ipro_id node;
    uint32_t run;
};

struct ipro_ensemble_metric {
    const char *name;
    const char *asked_as; /* may be NULL */
    const char *unit;     /* NULL while no run has it */
    bool adds_up;         /* in every run */
    bool is_inclusive;    /* it came as totals */
    bool is_derived;
    IPRO_VECTOR(struct ipro_figure) figures; /* by cell */
};

struct ipro_run {
    const char *file;
    /* Without the prefix "user.". Each has a text, and a number if the text is one. The first is `file`. */
    IPRO_VECTOR(struct ipro_metadata) facts;
    ipro_pop_wholes pop;             /* the whole run first; empty without MPI and OpenMP */
    struct ipro_resources resources; /* only if it was loaded for scaling */
    uint64_t fingerprint;            /* the same for a copy */
    uint32_t group;
    bool has_failed; /* or was cut short */
    bool is_empty;   /* nothing is left by the metric and the filters that were asked for */
};

struct ipro_run_group {
    const char *label; /* its values, as in "Base_CUDA, 1048576"; NULL if the runs are not grouped */
    uint32_t first_run;
    uint32_t runs;
};

struct ipro_ensemble {
    struct ipro_strings strings;
    IPRO_SET(struct ipro_ensemble_node) nodes;
    IPRO_VECTOR(struct ipro_run) runs;
    IPRO_VECTOR(struct ipro_ensemble_cell) cells;
    struct ipro_ensemble_metric metrics[IPRO_MAX_ENSEMBLE_METRICS]; /* the first is the one that is shown */
    size_t metric_count;
    bool is_of_functions;
    IPRO_VECTOR(const char *) group_keys;
    IPRO_VECTOR(struct ipro_run_group) groups; /* at least one, once there is a run */
    IPRO_VECTOR(const char *) notes;           /* for each view to repeat */
    IPRO_VECTOR(const char *) warnings;        /* one for each file that is left out or in doubt */
    IPRO_VECTOR(const char *) files;           /* all that are profiles, also those that are left out */
    size_t skipped_files;
    uint32_t *by_node;  /* the cells, node after node and then run after run */
    size_t *node_start; /* in `by_node`, with one more for the end */
};

struct ipro_cell_range {
    const uint32_t *cells;
    size_t count;
};

void ipro_ensemble_init(struct ipro_ensemble *ensemble);
void ipro_ensemble_free(struct ipro_ensemble *ensemble);

/* After cells or nodes have changed, and before ipro_cells_at(). */
void ipro_ensemble_index(struct ipro_ensemble *ensemble);
struct ipro_cell_range ipro_cells_at(const struct ipro_ensemble *ensemble, ipro_id node);
/* NULL if it was not loaded, or no run has it. A derived metric hides one of its name. */
const struct ipro_ensemble_metric *ipro_ensemble_metric_named(const struct ipro_ensemble *ensemble, const char *name);
/* Takes out the cells of the nodes that some run lacks. */
void ipro_ensemble_intersect(struct ipro_ensemble *ensemble);

#define ipro_ensemble_note(ensemble, ...) \
    IPRO_PUSH((ensemble)->notes, ipro_intern_format(&(ensemble)->strings, __VA_ARGS__))
#define ipro_ensemble_warn(ensemble, ...) \
    IPRO_PUSH((ensemble)->warnings, ipro_intern_format(&(ensemble)->strings, __VA_ARGS__))

#endif
