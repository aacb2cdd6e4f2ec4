/* SPDX-License-Identifier: MIT */
/* A plug-in with operators of its own, whose constructor waits for a thread that uses them first. */
#include <cstdio>
#include <cstdlib>
#include <pthread.h>

static int calls;

void *operator new(size_t size)
{
    calls++;
    return malloc(size);
}

void operator delete(void *block) noexcept
{
    calls++;
    free(block);
}

static void *allocate(void *)
{
    void *volatile block = operator new(777);
    operator delete(block);
    return nullptr;
}

__attribute__((constructor)) static void start_and_wait()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, allocate, nullptr);
    pthread_join(thread, nullptr);
}

__attribute__((destructor)) static void report()
{
    printf("%d calls\n", calls);
}
