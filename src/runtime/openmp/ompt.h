/* SPDX-License-Identifier: MIT */
/* The few parts of OpenMP 5's tool interface that ipro uses, declared here since GCC ships no omp-tools.h. */
#ifndef IPRO_RUNTIME_OPENMP_OMPT_H
#define IPRO_RUNTIME_OPENMP_OMPT_H

#include <stdbool.h>

typedef void (*ipro_ompt_function)(void);

struct ipro_ompt_tool {
    int (*initialize)(ipro_ompt_function (*look_up)(const char *name), int device, void **data);
    void (*finalize)(void **data);
    void *data;
};

/* An OpenMP runtime takes one tool, and any other that the user has chosen comes before ipro's. */
struct ipro_ompt_tool *ipro_ompt_choose_tool(unsigned version, const char *runtime, bool offers_own);

#endif
