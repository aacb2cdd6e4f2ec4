/* SPDX-License-Identifier: MIT */
/* A call graph with a shared leaf and a cycle, for other profilers to record. The argument scales its work. */
#include "burn.h"

static unsigned long turns;

WHOLE static void leaf(void)
{
    for (unsigned long turn = 0; turn < turns; turn++)
        __asm__ volatile("");
}

WHOLE static void odd(int depth);

WHOLE static void even(int depth)
{
    leaf();
    if (depth > 0)
        odd(depth - 1);
}

WHOLE static void odd(int depth)
{
    for (unsigned long turn = 0; turn < turns / 2; turn++)
        __asm__ volatile("");
    even(depth - 1);
}

WHOLE static void plain(void)
{
    leaf();
    leaf();
}

int main(int argc, char **argv)
{
    turns = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
    for (int round = 0; round < 10; round++) {
        even(4);
        plain();
    }
    return 0;
}
