/* SPDX-License-Identifier: MIT */
/* The ranks that a launcher started together, or this process alone. MPI is loaded when the program runs, so that one
 * ipro serves Open MPI and all that have MPICH's binary interface. Every rank must make the same calls. */
#ifndef IPRO_KERNELS_WORLD_H
#define IPRO_KERNELS_WORLD_H

#include "base/error.h"

#include <stdbool.h>

struct ipro_world {
    int rank;
    int size;
    struct ipro_mpi *mpi; /* NULL without */
};

/* A single rank starts MPI only if it `wants_mpi`. */
int ipro_world_join(struct ipro_world *world, bool wants_mpi, struct ipro_error *error);
void ipro_world_leave(struct ipro_world *world);

void ipro_world_barrier(const struct ipro_world *world);
/* Every rank's item, in their order. The caller frees it. */
void *ipro_world_gather(const struct ipro_world *world, const void *item, size_t bytes);
double ipro_world_most(const struct ipro_world *world, double number);
/* If any rank has failed, the first of them keeps its result, and all others get -ECANCELED and no error. */
int ipro_world_agree(const struct ipro_world *world, int result);

struct ipro_message {
    const double *sent;
    double *received;
    size_t count;
    int peer;
    int sent_tag;
    int received_tag;
};

enum { IPRO_MOST_MESSAGES = 26 };

/* All at once. It needs MPI. */
void ipro_world_exchange(const struct ipro_world *world, const struct ipro_message *messages, size_t count);

#endif
