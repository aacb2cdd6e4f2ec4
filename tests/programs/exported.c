/* SPDX-License-Identifier: MIT */
/* Recursion, inlining, a thread and allocations, and with an argument regions whose names no format likes. */
#include "burn.h"

#include <ipro/ipro.h>
#include <pthread.h>

static void *volatile kept;
static int is_marked;

static inline __attribute__((always_inline)) void inlined(void)
{
    BURN(0.06);
}

WHOLE static void leaf(void)
{
    kept = malloc(1000);
    inlined();
}

WHOLE static void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        descend(depth - 1);
    else
        leaf();
}

/* The assembler takes a name in quotes. */
WHOLE static void hostile(void) __asm__("\"(1) a,b=<c&d>\xff\"");
WHOLE static void hostile(void)
{
    BURN(0.06);
}

static void *work(void *name)
{
    if (is_marked)
        ipro_begin(name);
    descend(3);
    if (is_marked)
        ipro_end(name);
    return NULL;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"a,b=c\\n", "<&>\"'\xef\xbf\xbf", "two\nlines\r", "bad \xff", "(7) x", " ",
                                        "end "};
    pthread_t thread;
    (void)argv;
    is_marked = argc > 1;
    pthread_create(&thread, NULL, work, "work");
    for (size_t i = 0; is_marked && i < sizeof names / sizeof *names; i++) {
        ipro_begin(names[i]);
        for (int visit = 0; visit < 3; visit++) {
            IPRO_BEGIN("inner");
            ipro_count("residual", 0.001);
            IPRO_END("inner");
        }
        ipro_end(names[i]);
    }
    work("work");
    hostile();
    return pthread_join(thread, NULL);
}
