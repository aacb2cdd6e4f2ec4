/* SPDX-License-Identifier: MIT */
/* Here -pg calls mcount with the function's arguments still in their registers, and the stack at any alignment. */
#include "runtime/calls/gprof.h"

#include <cpuid.h>

/* Vector registers of every width are saved with xsave where the system has turned that on. */
static __attribute__((used)) bool has_xsave;

__attribute__((constructor)) static void look_for_xsave(void)
{
    unsigned eax, ebx, ecx, edx;
    *(volatile bool *)&has_xsave = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_OSXSAVE);
}

__asm__(".pushsection .text\n"
        ".macro each_register operation, change, names:vararg\n"
        "  .irp name, \\names\n"
        "    \\operation %\\name\n"
        "    .cfi_adjust_cfa_offset \\change\n"
        "  .endr\n"
        ".endm\n"

        /* `return_address` is where the function's own lies, once nine registers have been pushed. */
        ".macro hook name, return_address\n"
        "  .globl \\name\n"
        "  .type \\name, @function\n"
        "  .p2align 6\n"
        "\\name:\n"
        "  .cfi_startproc\n"
        "  endbr64\n"
        "  each_register push, 8, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
        "  mov \\return_address, %rdi\n"
        "  mov 72(%rsp), %rsi\n"
        "  call ipro_gprof_count_known\n"
        "  test %al, %al\n"
        "  jnz 1f\n"
        "  mov \\return_address, %rdi\n"
        "  mov 72(%rsp), %rsi\n"
        "  call count_new_with_vectors_saved\n"
        "1:each_register pop, -8, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n"
        "  ret\n"
        "  .cfi_endproc\n"
        "  .size \\name, . - \\name\n"
        ".endm\n"
        "hook mcount, 8(%rbp)\n"
        "hook _mcount, 8(%rbp)\n"
        "hook __fentry__, 80(%rsp)\n"

        /* Components 0xe7 are x87 to AVX-512, which end within 2,688 bytes. The header, at 512, must start empty. */
        "count_new_with_vectors_saved:\n"
        "  .cfi_startproc\n"
        "  push %rbp\n"
        "  .cfi_def_cfa_offset 16\n"
        "  .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register %rbp\n"
        "  sub $2688, %rsp\n"
        "  and $-64, %rsp\n"
        "  cmpb $0, has_xsave(%rip)\n"
        "  je 1f\n"
        "  xor %edx, %edx\n"
        "  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568\n"
        "    mov %rdx, \\offset(%rsp)\n"
        "  .endr\n"
        "  mov $0xe7, %eax\n"
        "  xsave (%rsp)\n"
        "  call ipro_gprof_count_new\n"
        "  xor %edx, %edx\n"
        "  mov $0xe7, %eax\n"
        "  xrstor (%rsp)\n"
        "  jmp 2f\n"
        "1:fxsave (%rsp)\n"
        "  call ipro_gprof_count_new\n"
        "  fxrstor (%rsp)\n"
        "2:leave\n"
        "  .cfi_def_cfa %rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".popsection");
