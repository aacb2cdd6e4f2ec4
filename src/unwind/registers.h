/* SPDX-License-Identifier: MIT */
/* The registers that unwinding follows, by their DWARF numbers. */
#ifndef IPRO_UNWIND_REGISTERS_H
#define IPRO_UNWIND_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
enum { IPRO_REG_FP = 6, IPRO_REG_SP = 7, IPRO_REG_RETURN = 16, IPRO_REG_PC = 16, IPRO_REG_COUNT = 17 };
enum { IPRO_REG_CALLEE_SAVED = 1 << 3 | 1 << 6 | 0xf << 12 };
#elif defined(__aarch64__)
enum { IPRO_REG_FP = 29, IPRO_REG_RETURN = 30, IPRO_REG_SP = 31, IPRO_REG_PC = 32, IPRO_REG_COUNT = 33 };
enum { IPRO_REG_CALLEE_SAVED = 0x7ff << 19 };
#else
#error "ipro supports x86-64 and AArch64"
#endif

struct ipro_registers {
    uint64_t value[IPRO_REG_COUNT];
    uint64_t known; /* a bit for each entry of `value` */
};

static inline void ipro_register_set(struct ipro_registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static inline bool ipro_register_known(const struct ipro_registers *registers, uint64_t number)
{
    return number < IPRO_REG_COUNT && (registers->known >> number & 1);
}

/* All that is known of a function that is waiting for a call to return. */
static inline void ipro_registers_at_call(struct ipro_registers *registers, uint64_t pc, uint64_t sp, uint64_t fp)
{
    registers->known = 0;
    ipro_register_set(registers, IPRO_REG_PC, pc);
    ipro_register_set(registers, IPRO_REG_SP, sp);
    ipro_register_set(registers, IPRO_REG_FP, fp);
}

/* `context` is a ucontext_t. */
void ipro_registers_from_context(struct ipro_registers *registers, const void *context);

#endif
