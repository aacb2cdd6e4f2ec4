/* SPDX-License-Identifier: MIT */
/* One ailment for each rule of the verdict, beside some honest work. */
#include "ailments.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

DEFINE_WORK(honest_work, 0.2)
DEFINE_WORK(needless_work, 0.3)
DEFINE_TIMED_WORK(shared_part)
DEFINE_TIMED_WORK(serial_part)

static void hot_spot(void)
{
    honest_work();
    if (!is_cured)
        needless_work();
}

static cpu_set_t allowed;

/* Counted among those that the program was given. */
static void keep_to_core(int index)
{
    int core = 0;
    while (core + 1 < CPU_SETSIZE && !(CPU_ISSET(core, &allowed) && index-- == 0))
        core++;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

static void run_on_two_threads(void *(*work)(void *))
{
    pthread_t other;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    CHECK(pthread_create(&other, NULL, work, &other) == 0);
    work(NULL);
    pthread_join(other, NULL);
}

static void *do_shared_part(void *is_second)
{
    keep_to_core(is_second != NULL);
    shared_part(0.35);
    return NULL;
}

/* Of the CPU time, the serial part is less than the shared one; of the wall time, it is more. */
static void serial_hot_spot(void)
{
    run_on_two_threads(do_shared_part);
    if (!is_cured)
        serial_part(0.55);
}

static void *work_under_lock(void *is_second)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!is_cured)
        serial_part(0.2);
    pthread_mutex_unlock(&lock);
    return is_second;
}

static void *do_short_shared_part(void *is_second)
{
    keep_to_core(is_second != NULL);
    shared_part(0.06);
    return NULL;
}

/* Each thread is in the hot spot for half of the time that the run is. */
static void hot_spot_in_turns(void)
{
    run_on_two_threads(work_under_lock);
    run_on_two_threads(do_short_shared_part);
}

static void *do_honest_work(void *is_second)
{
    keep_to_core(is_cured && is_second);
    honest_work();
    return NULL;
}

static void crowd(void)
{
    run_on_two_threads(do_honest_work);
}

WHOLE static void make_nodes(void)
{
    enum { NODES = 400, ROUNDS = 25000, NODE_BYTES = 200 };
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
    enum { BYTES = 1 << 20, BUFFER_BYTES = 1 << 12 };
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
    enum { BYTES = 4 << 20, ROUNDS = 200, PAGE_BYTES = 4096 };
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
    serial_part(0.25);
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
    static const struct mode modes[] = {MODE(hot_spot),     MODE(serial_hot_spot),  MODE(crowd),   MODE(churn),
                                        MODE(system_calls), MODE(page_faults),      MODE(waiting), MODE(arithmetic),
                                        MODE(leaks),        MODE(hot_spot_in_turns)};
    run_mode(argc, argv, modes, sizeof modes / sizeof *modes, true);
    return 0;
}
