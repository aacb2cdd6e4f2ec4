/* SPDX-License-Identifier: MIT */
/* Programs that lose nothing, but are hard to follow or to scan. The first argument chooses one. */
#include "burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static void *volatile kept;
static sem_t ready;

static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, NULL) == 0);
    return thread;
}

static void **map(size_t bytes)
{
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

/* Too large for a thread's cache, so it takes the allocator's lock. */
static void *allocate_forever(void *nothing)
{
    while (!nothing) {
        void *volatile block = malloc(5000);
        free(block);
        pthread_testcancel();
    }
    return nothing;
}

static void *fork_forever(void *nothing)
{
    while (!nothing) {
        sem_post(&ready);
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
    return nothing;
}

/* A fork of this much takes long, and holds the allocator's locks all the while. */
static void exit_during_fork(void)
{
    const size_t bytes = 200 << 20;
    void *ballast = map(bytes);
    madvise(ballast, bytes, MADV_NOHUGEPAGE);
    memset(ballast, 0, bytes);
    start(allocate_forever);
    usleep(10000);
    start(fork_forever);
    sem_wait(&ready);
    usleep(500);
}

static pthread_key_t key;

/* The third round comes after the runtime has let go of the thread. */
static void linger(void *value)
{
    static int round;
    if (++round < 3) {
        pthread_setspecific(key, value);
        return;
    }
    void *volatile block = malloc(10);
    sem_post(&ready);
    allocate_forever(NULL);
    free(block);
}

static void *end_slowly(void *nothing)
{
    pthread_setspecific(key, &key);
    return nothing;
}

static void exit_while_a_thread_ends(void)
{
    pthread_key_create(&key, linger);
    start(end_slowly);
    sem_wait(&ready);
}

static void cancel_threads(void)
{
    for (int i = 0; i < 30; i++) {
        pthread_t thread = start(allocate_forever);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
}

static ucontext_t home, coroutine;

static void hold_and_yield(void)
{
    void *volatile block = malloc(33);
    swapcontext(&coroutine, &home);
    free(block);
}

/* The last is left half way. */
static void coroutines(void)
{
    enum { STACK_BYTES = 1 << 16 };
    for (int left = 200; left > 0; left--) {
        getcontext(&coroutine);
        coroutine.uc_stack = (stack_t){.ss_sp = map(STACK_BYTES), .ss_size = STACK_BYTES};
        coroutine.uc_link = &home;
        makecontext(&coroutine, hold_and_yield, 0);
        swapcontext(&home, &coroutine);
        if (left > 1) {
            swapcontext(&home, &coroutine);
            munmap(coroutine.uc_stack.ss_sp, STACK_BYTES);
        }
    }
}

static void many_mappings(void)
{
    enum { COUNT = 100000, BYTES = 1 << 16 };
    static void **mappings[COUNT];
    for (int i = 0; i < COUNT; i++)
        CHECK(mappings[i] = map(BYTES));
    for (int i = 0; i < COUNT; i += 100)
        munmap(mappings[i], BYTES);
    *mappings[COUNT / 2 + 1] = malloc(1);
}

static void vast_mapping(void)
{
    void **mapping = map((size_t)1 << 38);
    if (mapping) /* unless the system refuses to overcommit */
        mapping[(size_t)1 << 34] = malloc(1);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

/* glibc aborts, so the signal is sure to come inside free. */
static void jump_out_of_free(void)
{
    signal(SIGABRT, jump_out);
    kept = malloc(100);
    if (!sigsetjmp(way_out, 1))
        free((char *)kept + 1); // NOLINT(clang-analyzer-unix.Malloc)
}

static void load_plugin(void)
{
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    CHECK(plugin && dlclose(plugin) == 0);
    puts("closed");
}

#ifdef OWN_ALLOCATOR
static _Alignas(16) char pool[1 << 20];
static size_t used;

void *malloc(size_t size)
{
    return pool + (used += (size + 31) / 16 * 16) - (size + 15) / 16 * 16;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    return memmove(malloc(size), old ? old : pool, size);
}

void free(void *block)
{
    (void)block;
}
#endif

static void grow_array(void)
{
    kept = malloc(10);
    kept = reallocarray(kept, 10, 10);
}

int main(int argc, char **argv)
{
#define USE(name) \
    { \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } uses[] = {
        USE(exit_during_fork), USE(exit_while_a_thread_ends), USE(cancel_threads), USE(coroutines), USE(many_mappings),
        USE(vast_mapping),     USE(jump_out_of_free),         USE(load_plugin),    USE(grow_array)};
    sem_init(&ready, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof uses / sizeof *uses; i++) {
        if (strcmp(argv[1], uses[i].name) == 0) {
            uses[i].run();
            return 0;
        }
    }
    return 1;
}
