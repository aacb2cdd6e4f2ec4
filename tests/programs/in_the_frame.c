/* SPDX-License-Identifier: MIT */
/* Functions that keep something in their frame even when optimised, and so might be taken for -O0. */
#include "burn.h"

static volatile long turns = 15000000;
static volatile double sink;

WHOLE static void volatile_counter(long count)
{
    for (volatile long i = 0; i < count; i++)
        continue;
}

WHOLE static long all_volatile(long count)
{
    volatile long limit = count, sum = 0;
    for (volatile long i = 0; i < limit; i++)
        sum += i;
    return sum;
}

WHOLE static double volatile_argument(double first, long count)
{
    volatile double value = first;
    for (long i = 0; i < count; i++)
        value = value * 0.5 + 1;
    return value;
}

WHOLE static void halve(long *number)
{
    *number /= 2;
}

WHOLE static long address_taken(long number)
{
    halve(&number);
    return number;
}

int main(void)
{
    volatile_counter(4 * turns);
    sink = (double)all_volatile(4 * turns) + volatile_argument(sink, turns);
    for (long i = 0; i < 2 * turns; i++)
        sink = (double)address_taken(i);
    return 0;
}
