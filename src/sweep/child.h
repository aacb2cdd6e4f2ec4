/* SPDX-License-Identifier: MIT */
/* Each run in a process of its own, and the signals that interrupt a sweep. */
#ifndef IPRO_SWEEP_CHILD_H
#define IPRO_SWEEP_CHILD_H

#include "base/error.h"
#include "collect/witness.h"

#include <signal.h>

struct ipro_sweep_child {
    int pid;
    int wait_status;
    int interruption; /* the first signal that told the sweep to end, or 0 */
    sigset_t watched;
    sigset_t original_mask;
    struct ipro_witness witness;
};

/* Until it is freed, signals to end are only noted and passed on. */
void ipro_sweep_child_init(struct ipro_sweep_child *child, char **own_argv);
void ipro_sweep_child_free(struct ipro_sweep_child *child);

/* Forks, with no input and both outputs in `log`. Gives 0 in the child, which is told to end if the sweep dies, its
 * pid in the sweep, or a negative errno. */
int ipro_sweep_child_fork(struct ipro_sweep_child *child, int log, struct ipro_error *error);
/* Waits for a second at most, and gives whether the child has ended. */
bool ipro_sweep_child_wait(struct ipro_sweep_child *child);
/* A program may end with 0 when it is interrupted, so ask this before trusting its status. */
bool ipro_sweep_child_was_interrupted(struct ipro_sweep_child *child);

#endif
