/* SPDX-License-Identifier: MIT */
/* Programs that lose nothing, but are hard to follow or to scan. The first argument chooses one. */
#include "burn.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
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

static ssize_t write_slowly(void *nothing, const char *bytes, size_t size)
{
    (void)nothing, (void)bytes;
    sem_post(&ready);
    BURN(0.05);
    return (ssize_t)size;
}

static void *print_statistics(void *nothing)
{
    malloc_stats();
    return nothing;
}

/* malloc_stats holds the allocator's lock while it prints, as fork does for a moment. Another thread waits for it. */
static void exit_while_locked(void)
{
    mallopt(M_ARENA_MAX, 1);
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly});
    setvbuf(stderr, NULL, _IONBF, 0);
    start(allocate_forever);
    start(print_statistics);
    sem_wait(&ready);
    usleep(20000);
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
    kept = (char *)kept + 1;
    if (!sigsetjmp(way_out, 1))
        free(kept); // NOLINT(clang-analyzer-unix.Malloc)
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
        USE(exit_while_locked), USE(exit_while_a_thread_ends), USE(cancel_threads), USE(coroutines), USE(many_mappings),
        USE(vast_mapping),      USE(jump_out_of_free),         USE(load_plugin),    USE(grow_array)};
    sem_init(&ready, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof uses / sizeof *uses; i++) {
        if (strcmp(argv[1], uses[i].name) == 0) {
            uses[i].run();
            return 0;
        }
    }
    return 1;
}
