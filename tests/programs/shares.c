/* SPDX-License-Identifier: MIT */
/* Time split in known ways. */
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

DEFINE_WORK(small, 0.1)
DEFINE_WORK(large, 0.3)

WHOLE static void first_caller(void)
{
    small();
    large();
}

WHOLE static void second_caller(void)
{
    large();
}

WHOLE static void recurse(int depth)
{
    if (depth > 0)
        recurse(depth - 1);
    else
        small();
}

WHOLE static void deep_then_shallow(void)
{
    for (int i = 0; i < 3; i++) {
        recurse(20000);
        large();
    }
}

WHOLE static void calls(void)
{
    first_caller();
    second_caller();
    recurse(5);
}

static void *named_worker(void *name)
{
    pthread_setname_np(pthread_self(), name);
    (strcmp(name, "heavy") == 0 ? large : small)();
    return NULL;
}

WHOLE static void threads(void)
{
    pthread_t heavy, light;
    CHECK(pthread_create(&heavy, NULL, named_worker, "heavy") == 0);
    CHECK(pthread_create(&light, NULL, named_worker, "light") == 0);
    pthread_join(heavy, NULL);
    pthread_join(light, NULL);
}

/* Each read lasts several ticks. */
WHOLE static void read_zeros(void)
{
    const size_t size = 128 << 20;
    char *buffer = malloc(size);
    int fd = open("/dev/zero", O_RDONLY);
    double start = cpu_seconds();
    while (cpu_seconds() < start + 0.4)
        CHECK(read(fd, buffer, size) == (ssize_t)size);
    printf("%f\n", cpu_seconds() - start);
    free(buffer);
}

WHOLE static void system_calls(void)
{
    read_zeros();
    large();
}

WHOLE static void sleeps(void)
{
    usleep(400000);
    small();
}

WHOLE static void memory_and_io(void)
{
    const size_t held = 100000000, moved = 1000000;
    char *volatile buffer = malloc(held);
    memset(buffer, 1, held);
    int zero = open("/dev/zero", O_RDONLY), null = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 30; i++)
        CHECK(i < 20 ? read(zero, buffer, moved) > 0 : write(null, buffer, moved) > 0);
    free(buffer);
}

static void *brief_worker(void *unused)
{
    return unused;
}

WHOLE static void thread_churn(void)
{
    for (int i = 0; i < 10000; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, brief_worker, NULL) == 0);
        pthread_join(thread, NULL);
    }
}

WHOLE static void early(void)
{
    for (unsigned turn = 0; turn < 2000000; turn++)
        __asm__ volatile("");
}

WHOLE static void late(void)
{
    for (unsigned turn = 0; turn < 2000000; turn++)
        __asm__ volatile("");
}

static double early_seconds, late_seconds;

static void *two_halves(void *unused)
{
    double start = cpu_seconds();
    early();
    double middle = cpu_seconds();
    late();
    early_seconds += middle - start;
    late_seconds += cpu_seconds() - middle;
    return unused;
}

WHOLE static void short_threads(void)
{
    while (early_seconds + late_seconds < 3) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, two_halves, NULL) == 0);
        pthread_join(thread, NULL);
    }
    printf("%f\n", early_seconds / (early_seconds + late_seconds));
}

/* Nearly every sample has a stack of its own. */
WHOLE static void wander(unsigned depth, unsigned *seed)
{
    if (depth == 0) {
        for (unsigned turn = 0; turn < 30000; turn++)
            __asm__ volatile("");
    } else if (rand_r(seed) & 1024) {
        wander(depth - 1, seed);
        __asm__ volatile("nop");
    } else {
        wander(depth - 1, seed);
    }
}

WHOLE static void endless_variety(void)
{
    unsigned seed = 1;
    UNTIL_CPU_SECONDS (4)
        wander(400, &seed);
    large();
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            fputs(line + 6, stdout);
    fclose(status);
}

MODES(MODE(small), MODE(large), MODE(calls), MODE(deep_then_shallow), MODE(threads), MODE(system_calls), MODE(sleeps),
      MODE(memory_and_io), MODE(thread_churn), MODE(short_threads), MODE(endless_variety))
