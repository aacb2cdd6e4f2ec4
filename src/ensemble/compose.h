/* SPDX-License-Identifier: MIT */
/* Adding one run after another to an ensemble. */
#ifndef IPRO_ENSEMBLE_COMPOSE_H
#define IPRO_ENSEMBLE_COMPOSE_H

#include "ensemble/load.h"

/* What is made of a file before it is the ensemble's turn. */
struct ipro_read_run {
    const char *file;
    struct ipro_profile profile;
    struct ipro_run_tree tree;
    ipro_pop_wholes pop;
    struct ipro_resources resources;
    uint64_t fingerprint;
    bool is_empty;
};

struct ipro_original {
    uint64_t fingerprint; /* key */
    const char *file;
};

/* The first of some runs, and how many there are. */
struct ipro_some_runs {
    const char *first;
    size_t count;
};

struct ipro_composer {
    struct ipro_ensemble *ensemble;
    const struct ipro_loading *loading;
    IPRO_SET(struct ipro_original) originals;
    struct ipro_some_runs failed, copies, empty, without_metric, with_other_metric;
    const char *other_metric;
    struct ipro_error lack;   /* of the metric, in the first run without it */
    struct ipro_run left_out; /* the first that met no condition */
    size_t first_run;
};

void ipro_composer_begin(struct ipro_composer *composer, struct ipro_ensemble *ensemble,
                         const struct ipro_loading *loading);
int ipro_composer_add(struct ipro_composer *composer, const struct ipro_read_run *read, struct ipro_error *error);
/* `result` is that so far. `what` names the operands for an error. */
int ipro_composer_end(struct ipro_composer *composer, int result, const char *what, struct ipro_error *error);

#endif
