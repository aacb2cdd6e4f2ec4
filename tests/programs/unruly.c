/* SPDX-License-Identifier: MIT */
/* What programs do that upsets profilers. Each mode checks that it was undisturbed, and spends 0.2 s in work(). */
#include "burn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

DEFINE_WORK(work, 0.2)

static void close_everything(void)
{
    for (int fd = 0; fd < 4096; fd++)
        close(fd);
    work();
    CHECK(open("/dev/null", O_RDONLY) == 0);
}

static void exhaust_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16});
    while (open("/dev/null", O_RDONLY) >= 0)
        ;
    work();
}

static void block_signals(void)
{
    sigset_t all, pending;
    memset(&all, 0xff, sizeof all);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    work();
    sigemptyset(&pending); /* the kernel fills only the first word */
    sigpending(&pending);
    CHECK(sigisemptyset(&pending));
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
}

static void block_signals_raw(void)
{
    unsigned long all = ~0UL;
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all) == 0);
    work();
}

static void reset_handlers(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    work();
}

static void reset_handlers_raw(void)
{
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, (unsigned long[4]){0}, NULL, sizeof(unsigned long));
    work();
}

static volatile sig_atomic_t seen[NSIG];

static void count_signal(int number)
{
    seen[number]++;
}

static void catch_every_signal(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, count_signal);
    work();
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        raise(number);
    for (int number = 1; number < NSIG; number++)
        CHECK(seen[number] == (number >= SIGRTMIN));
}

static void own_profiler(void)
{
    struct itimerval every_10_ms = {{0, 10000}, {0, 10000}};
    signal(SIGPROF, count_signal);
    CHECK(setitimer(ITIMER_PROF, &every_10_ms, NULL) == 0);
    work();
    /* The kernel charges this timer by ticks, so on a busy machine it is far from exact. */
    CHECK(seen[SIGPROF] >= 2 && seen[SIGPROF] <= 40);
}

static void work_in_handler(int number)
{
    (void)number;
    work();
}

static void handler_with_full_mask(void)
{
    struct sigaction action = {.sa_handler = work_in_handler};
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

static char *signal_stack;
static size_t signal_stack_bytes;

static void check_own_stack(int number)
{
    char *here = __builtin_frame_address(0);
    CHECK(here > signal_stack && here < signal_stack + signal_stack_bytes);
    work_in_handler(number);
}

/* With nothing mapped below it, so that an overflow is fatal. */
static void set_signal_stack(size_t bytes)
{
    const size_t guard = 1 << 16;
    char *mapping = mmap(NULL, guard + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(mapping, guard, PROT_NONE);
    signal_stack = mapping + guard;
    signal_stack_bytes = bytes;
    stack_t stack = {.ss_sp = signal_stack, .ss_size = bytes}, old;
    CHECK(sigaltstack(&stack, &old) == 0 && old.ss_flags == SS_DISABLE);
    CHECK(sigaltstack(NULL, &old) == 0 && old.ss_sp == signal_stack && old.ss_size == bytes);
}

static void own_signal_stack(void)
{
    set_signal_stack(1 << 16);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = check_own_stack, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static void work_deep_in_handler(int number)
{
    volatile char filler[4000];
    filler[0] = (char)number;
    work();
    CHECK(filler[0] == number);
}

static void busy_signal_stack(void)
{
    cpu_seconds();
    set_signal_stack(8192);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_deep_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static void tiny_signal_stacks(void)
{
    for (size_t bytes = 5120; bytes <= 24576; bytes += 1024) {
        set_signal_stack(bytes);
        BURN(0.012);
        CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    }
    work();
}

static void *work_on_last_kilobyte(void *unused)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    cpu_seconds(); /* binds the symbol, which takes more stack than will be left */
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    volatile char filler[(char *)__builtin_frame_address(0) - (char *)lowest - 1024];
    filler[0] = 1;
    work();
    return filler[0] ? unused : NULL;
}

static void run_on_tiny_stack(void *(*routine)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
    CHECK(pthread_create(&thread, &attributes, routine, NULL) == 0);
    pthread_join(thread, NULL);
}

static void tiny_thread_stack(void)
{
    run_on_tiny_stack(work_on_last_kilobyte);
}

static void *work_in_shell(void *unused)
{
    CHECK(system("test $V2999 = set && exec /proc/$PPID/exe work") == 0);
    return unused;
}

static void large_environment_on_tiny_stack(void)
{
    for (int i = 0; i < 3000; i++) {
        char name[16];
        snprintf(name, sizeof name, "V%d", i);
        setenv(name, "set", 1);
    }
    run_on_tiny_stack(work_in_shell);
}

static void *await_exit(void *unused)
{
    pause();
    return unused;
}

static void lock_memory(void)
{
    if (mlockall(MCL_FUTURE) == 0) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
        struct rusage before, after;
        getrusage(RUSAGE_SELF, &before);
        for (int i = 0; i < 32; i++)
            CHECK(pthread_create(&thread, &attributes, await_exit, NULL) == 0);
        getrusage(RUSAGE_SELF, &after);
        CHECK(after.ru_maxrss - before.ru_maxrss < 8000);
    }
    work();
}

static atomic_int cleaned_up, stopping;

static void note_cleanup(void *unused)
{
    (void)unused;
    cleaned_up++;
}

static void *await_cancellation(void *how)
{
    pthread_cleanup_push(note_cleanup, NULL);
    if (strcmp(how, "blocked") == 0)
        pause();
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    if (strcmp(how, "self") == 0)
        pthread_cancel(pthread_self());
    while (!stopping)
        ;
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel(char *how)
{
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, await_cancellation, how) == 0);
    usleep(20000);
    if (strcmp(how, "self") != 0)
        pthread_cancel(thread);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && cleaned_up-- == 1);
}

static void cancel_threads(void)
{
    cancel("blocked");
    cancel("blocked");
    cancel("spinning");
    work();
}

static void cancel_self(void)
{
    cancel("self");
    work();
}

static void never_interrupted(void)
{
    static char buffer[1 << 20];
    int poller = epoll_create1(0), random = open("/dev/urandom", O_RDONLY);
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    for (int i = 0; i < 4000; i++) {
        CHECK(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &none) == 0);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0);
        CHECK(epoll_wait(poller, &event, 1, i % 100 == 0) == 0);
        CHECK(i % 50 != 0 || read(random, buffer, sizeof buffer) == sizeof buffer);
    }
    errno = ENOTTY;
    work();
    CHECK(errno == ENOTTY);
}

static void fork_holding_gigabytes(void)
{
    const size_t size = 2UL << 30;
    char *held = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    CHECK(held != MAP_FAILED);
    for (int i = 0; i < 3; i++) {
        int status;
        pid_t pid = fork();
        if (pid == 0 && i == 0)
            work();
        if (pid == 0)
            _exit(0);
        CHECK(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
    }
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info;
    *(size_t *)count += size;
    return 0;
}

static void *storm(void *library)
{
    size_t count = 0;
    UNTIL_CPU_SECONDS (0.25) {
        void *handle = dlopen(library, RTLD_NOW), *volatile block = malloc(1 + count % 200000);
        CHECK(handle);
        ((void (*)(double))dlsym(handle, "plugin_run"))(0);
        dl_iterate_phdr(count_object, &count);
        dlclose(handle);
        free(block);
    }
    return NULL;
}

static void loader_storm(void)
{
    pthread_t threads[8];
    for (size_t i = 0; i < 8; i++)
        CHECK(pthread_create(&threads[i], NULL, storm, getenv(i % 2 ? "FIRST_PLUGIN" : "SECOND_PLUGIN")) == 0);
    work();
    for (size_t i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}

static void overwrite_environment(void)
{
    for (char **entry = environ; *entry; entry++)
        memset(*entry, 'x', strlen(*entry));
    execl("/proc/self/exe", "unruly", "work", NULL);
}

MODES(MODE(work), MODE(close_everything), MODE(exhaust_descriptors), MODE(block_signals), MODE(block_signals_raw),
      MODE(reset_handlers), MODE(reset_handlers_raw), MODE(catch_every_signal), MODE(own_profiler),
      MODE(handler_with_full_mask), MODE(own_signal_stack), MODE(busy_signal_stack), MODE(tiny_signal_stacks),
      MODE(tiny_thread_stack), MODE(large_environment_on_tiny_stack), MODE(lock_memory), MODE(cancel_threads),
      MODE(cancel_self), MODE(never_interrupted), MODE(fork_holding_gigabytes), MODE(loader_storm),
      MODE(overwrite_environment))
