/* SPDX-License-Identifier: MIT */
/* NEON's vector, and what C cannot say about it. */
#ifndef IPRO_KERNELS_LOOPS_ARCH_AARCH64_H
#define IPRO_KERNELS_LOOPS_ARCH_AARCH64_H

#define IPRO_INSTRUCTIONS "NEON"
#define IPRO_VECTOR_BYTES 16
#define IPRO_CHAINS 24

typedef double ipro_vector __attribute__((vector_size(IPRO_VECTOR_BYTES)));

#define IPRO_IN_REGISTER "w"

static inline void ipro_store_past_caches(ipro_vector *to, ipro_vector first, ipro_vector second)
{
    __asm__("stnp %q2, %q3, %0" : "=Q"(to[0]), "=m"(to[1]) : "w"(first), "w"(second));
}

static inline void ipro_finish_stores(void)
{
    __asm__ volatile("dmb ishst" : : : "memory");
}

/* sum + left * right, which the compiler can neither fold nor reorder. */
static inline ipro_vector ipro_multiply_add(ipro_vector sum, ipro_vector left, ipro_vector right)
{
    __asm__ volatile("fmla %0.2d, %1.2d, %2.2d" : "+w"(sum) : "w"(left), "w"(right));
    return sum;
}

#endif
