/* SPDX-License-Identifier: MIT */
/* The group Stream. */
#include "kernels/suite/reference.h"

static void add(const struct ipro_operands *o)
{
    ipro_combine(o->reals[0], o->n, 1, o->reals[1], 1, o->reals[2]);
}

static void copy(const struct ipro_operands *o)
{
    memcpy(o->reals[0], o->reals[1], (size_t)o->n * sizeof(double));
}

static void dot(const struct ipro_operands *o)
{
    *o->reals[0] = ipro_exact_dot(o->reals[1], o->reals[2], o->n);
}

static void multiply(const struct ipro_operands *o)
{
    ipro_combine(o->reals[0], o->n, IPRO_ALPHA, o->reals[1], 0, o->reals[1]);
}

static void triad(const struct ipro_operands *o)
{
    ipro_combine(o->reals[0], o->n, 1, o->reals[1], IPRO_ALPHA, o->reals[2]);
}

const struct ipro_kernel ipro_stream_group[] = {
    {"Stream_ADD", 1000, add, .outputs = 1, .inputs = 2, .per_item = {16, 8, 1}},
    {"Stream_COPY", 1800, copy, .outputs = 1, .inputs = 1, .per_item = {8, 8, 0}},
    {"Stream_DOT", 2000, dot, .results = 1, .inputs = 2, .per_item = {16, 0, 2}, .sums_items = true},
    {"Stream_MUL", 1800, multiply, .outputs = 1, .inputs = 1, .per_item = {8, 8, 1}},
    {"Stream_TRIAD", 1000, triad, .outputs = 1, .inputs = 2, .per_item = {16, 8, 2}},
    {0},
};
