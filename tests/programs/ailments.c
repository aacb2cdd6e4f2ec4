/* SPDX-License-Identifier: MIT */
/* One ailment for each rule of the verdict, beside some honest work. With a second argument the ailment is cured. It
 * prints the wall and CPU seconds that it took. */
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_cured;

static double seconds_of(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

DEFINE_WORK(honest_work, 0.2)
DEFINE_WORK(needless_work, 0.3)

static void hot_spot(void)
{
    honest_work();
    if (!is_cured)
        needless_work();
}

static void *do_honest_work(void *unused)
{
    honest_work();
    return unused;
}

static void run_threads(int count)
{
    pthread_t threads[8];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, do_honest_work, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Of the CPU time, the serial part is less than the parallel one; of the wall time, it is more. */
static void serial_hot_spot(void)
{
    run_threads(2);
    if (!is_cured)
        needless_work();
}

static void crowd(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(is_cured || sched_setaffinity(0, sizeof one, &one) == 0);
    run_threads(2);
}

WHOLE static void make_nodes(void)
{
    enum { NODES = 2000, ROUNDS = 6000, NODE_BYTES = 200 };
    static char *volatile nodes[NODES];
    static char pool[NODES][NODE_BYTES];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < NODES; i++)
            nodes[i] = is_cured ? pool[i] : malloc(NODE_BYTES);
        for (int i = 0; i < NODES && !is_cured; i++)
            free(nodes[i]);
    }
}

static void churn(void)
{
    honest_work();
    make_nodes();
}

WHOLE static void write_bytes(void)
{
    enum { BYTES = 1 << 21, BUFFER_BYTES = 1 << 12 };
    static char buffer[BUFFER_BYTES];
    int fd = open("/dev/null", O_WRONLY);
    ssize_t step = is_cured ? BUFFER_BYTES : 1;
    for (ssize_t written = 0; written < BYTES; written += step)
        CHECK(write(fd, buffer, (size_t)step) == step);
    close(fd);
}

static void system_calls(void)
{
    honest_work();
    write_bytes();
}

WHOLE static void fill_buffers(void)
{
    enum { BYTES = 4 << 20, ROUNDS = 300, PAGE_BYTES = 4096 };
    char *buffer = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        if (!buffer) {
            buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            CHECK(buffer != MAP_FAILED);
            madvise(buffer, BYTES, MADV_NOHUGEPAGE);
        }
        for (size_t at = 0; at < BYTES; at += PAGE_BYTES)
            ((volatile char *)buffer)[at] = 1;
        if (!is_cured) {
            munmap(buffer, BYTES);
            buffer = NULL;
        }
    }
}

static void page_faults(void)
{
    honest_work();
    fill_buffers();
}

static void waiting(void)
{
    honest_work();
    if (!is_cured)
        usleep(600000);
}

static unsigned mix(unsigned sum, unsigned value)
{
    return sum + (value ^ value >> 3);
}

/* Its cure is -O2. */
static void arithmetic(void)
{
    static volatile unsigned turns = 150000000;
    unsigned sum = 0;
    for (unsigned i = 0, count = turns; i < count; i++)
        sum = mix(sum, i);
    turns = sum;
}

WHOLE static void lose_blocks(void)
{
    static void *volatile last;
    for (int i = 0; i < 100; i++) {
        last = malloc(1000);
        if (is_cured)
            free(last);
    }
    last = NULL;
}

static void leaks(void)
{
    lose_blocks();
    honest_work();
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {MODE(hot_spot), MODE(serial_hot_spot), MODE(crowd),
                                        MODE(churn),    MODE(system_calls),    MODE(page_faults),
                                        MODE(waiting),  MODE(arithmetic),      MODE(leaks)};
    double since = seconds_of(CLOCK_MONOTONIC);
    is_cured = argc > 2;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    printf("%.6f %.6f\n", seconds_of(CLOCK_MONOTONIC) - since, seconds_of(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
