/* SPDX-License-Identifier: MIT */
/* The widest vector that this module is built for, and what C cannot say about it. */
#ifndef IPRO_KERNELS_LOOPS_ARCH_X86_64_H
#define IPRO_KERNELS_LOOPS_ARCH_X86_64_H

#include <emmintrin.h>

#if defined(__AVX512F__)
#define IPRO_INSTRUCTIONS "AVX-512"
#define IPRO_VECTOR_BYTES 64
#define IPRO_CHAINS 24 /* as many as the registers hold */
#elif defined(__AVX2__)
#define IPRO_INSTRUCTIONS "AVX2"
#define IPRO_VECTOR_BYTES 32
#define IPRO_CHAINS 14
#else
#define IPRO_INSTRUCTIONS "SSE2"
#define IPRO_VECTOR_BYTES 16
#define IPRO_CHAINS 14
#endif

typedef double ipro_vector __attribute__((vector_size(IPRO_VECTOR_BYTES)));

#define IPRO_IN_REGISTER "v"

static inline void ipro_store_past_caches(ipro_vector *to, ipro_vector first, ipro_vector second)
{
#ifdef __AVX2__
    __asm__("vmovntpd %2, %0; vmovntpd %3, %1" : "=m"(to[0]), "=m"(to[1]) : "v"(first), "v"(second));
#else
    __asm__("movntpd %2, %0; movntpd %3, %1" : "=m"(to[0]), "=m"(to[1]) : "x"(first), "x"(second));
#endif
}

static inline void ipro_finish_stores(void)
{
    _mm_sfence();
}

/* sum + left * right, which the compiler can neither fold nor reorder. Without FMA, `right` must be 1. */
static inline ipro_vector ipro_multiply_add(ipro_vector sum, ipro_vector left, ipro_vector right)
{
#ifdef __FMA__
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
#else
    __asm__ volatile("mulpd %2, %0; addpd %1, %0" : "+x"(sum) : "x"(left), "x"(right));
#endif
    return sum;
}

#endif
