/* SPDX-License-Identifier: MIT */
/* Stacks that are hard to walk. In each mode the time is in leaf(). */
#include "burn.h"

#include <alloca.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

DEFINE_WORK(leaf, 0.12)

WHOLE static int compare(const void *left, const void *right)
{
    leaf();
    return *(const int *)left - *(const int *)right;
}

WHOLE static void callback(void)
{
    qsort((int[]){2, 1}, 2, sizeof(int), compare);
}

WHOLE static void on_signal(int number)
{
    (void)number;
    leaf();
}

WHOLE static void handler(void)
{
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
}

WHOLE static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        leaf();
}

WHOLE static void deep(void)
{
    descend(5000);
}

WHOLE static void too_deep(void)
{
    descend(40000);
}

WHOLE static void large_frame(int depth)
{
    volatile char frame[700000];
    frame[depth] = 1;
    if (depth > 1)
        large_frame(depth - 1);
    else
        leaf();
    CHECK(frame[depth] == 1);
}

WHOLE static void large_frames(void)
{
    large_frame(5);
}

WHOLE static void realign(size_t size)
{
    volatile char aligned[64] __attribute__((aligned(64))) = {1}, *varying = alloca(size);
    varying[0] = aligned[0];
    leaf();
    CHECK(varying[0] == aligned[0]);
}

WHOLE static void realigned(void)
{
    realign(100);
}

WHOLE static void vdso(void)
{
    struct timespec now;
    UNTIL_CPU_SECONDS (0.2)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

WHOLE static void plt(void)
{
    UNTIL_CPU_SECONDS (0.5)
        for (long i = 0; i < 100000; i++)
            __asm__ volatile("" : : "r"(labs(i))); /* built with -fno-builtin */
}

WHOLE static void coroutine(void)
{
    static char stack[1 << 16];
    ucontext_t outside, inside;
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, leaf, 0);
    swapcontext(&outside, &inside);
}

#ifdef __x86_64__
/* Code with no tables and no frame pointer, and nothing useful on top of its stack. */
WHOLE static void generated(void)
{
    static const unsigned char code[] = {0x55, 0x31, 0xed, 0x6a, 0,    0x6a,
                                         0, /* push %rbp; xor %ebp,%ebp; push 0 twice */
                                         0xff, 0xd7, 0x58, 0x58, 0x5d, 0xc3}; /* call *%rdi; pop three times; ret */
    void *memory = mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(void (*)(void)))memcpy((char *)memory + 64, code, sizeof code))(leaf);
}
#else
#define generated leaf
#endif

MODES(MODE(leaf), MODE(callback), MODE(handler), MODE(deep), MODE(too_deep), MODE(large_frames), MODE(realigned),
      MODE(vdso), MODE(plt), MODE(coroutine), MODE(generated))
