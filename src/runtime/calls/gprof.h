/* SPDX-License-Identifier: MIT */
/* What each processor's mcount calls. `function` is an address inside the function that was entered. */
#ifndef IPRO_RUNTIME_CALLS_GPROF_H
#define IPRO_RUNTIME_CALLS_GPROF_H

#include <stdbool.h>
#include <stdint.h>

/* Touches no vector register. False if it takes the other one. */
bool ipro_gprof_count_known(uint64_t return_address, uint64_t function);
void ipro_gprof_count_new(uint64_t return_address, uint64_t function);

#endif
