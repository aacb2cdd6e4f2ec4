/* SPDX-License-Identifier: MIT */
/* Numbers that look random, and that any rank can work out for any place. */
#ifndef IPRO_KERNELS_SCRAMBLE_H
#define IPRO_KERNELS_SCRAMBLE_H

#include <stdint.h>

static inline uint64_t ipro_scramble(uint64_t place)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    place = (place + 1) * golden_ratio;
    place = (place ^ place >> 32) * golden_ratio;
    return place ^ place >> 29;
}

#endif
