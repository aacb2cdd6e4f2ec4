/* SPDX-License-Identifier: MIT */
/* A module of loops that stands in for the real one, REAL_MODULE. Its Triads leave out their last element. */
#include "kernels/loops.h"

#include <dlfcn.h>

struct ipro_loops ipro_loops;
ipro_kernel_function ipro_kernel_Stream_TRIAD, ipro_kernel_Stream_ADD;

static void *real;
static ipro_stream_loop *real_triad;

static void short_triad(double *to, const double *x, const double *y, size_t count)
{
    real_triad(to, x, y, count - 1);
}

__attribute__((constructor)) static void stand_in(void)
{
    static struct ipro_stream_loops plain;
    real = dlopen(REAL_MODULE, RTLD_NOW);
    ipro_loops = *(const struct ipro_loops *)dlsym(real, "ipro_loops");
    plain = *ipro_loops.plain;
    real_triad = plain.kernels[IPRO_TRIAD];
    plain.kernels[IPRO_TRIAD] = short_triad;
    ipro_loops.plain = &plain;
}

void ipro_kernel_Stream_TRIAD(const struct ipro_operands *o)
{
    struct ipro_operands shorter = *o;
    shorter.n -= o->variant == IPRO_FORALL_SEQ;
    ((ipro_kernel_function *)dlsym(real, __func__))(&shorter);
}

void ipro_kernel_Stream_ADD(const struct ipro_operands *o)
{
    ((ipro_kernel_function *)dlsym(real, __func__))(o);
}
