/* SPDX-License-Identifier: MIT */
/* Regions inside each way that OpenMP starts a team. As a plug-in, it is run by plugin_host. */
#include "burn.h"

#include <ipro/ipro.h>
#include <omp.h>

DEFINE_WORK(in_worker, 0.1)

static void visit(const char *name)
{
    IPRO_SCOPE(name);
}

static void plain(void)
{
    IPRO_SCOPE("plain");
#pragma omp parallel num_threads(3)
    {
        visit("member");
        in_worker();
    }
}

static void loops(void)
{
    IPRO_LOOP_BEGIN("loops");
#pragma omp parallel for schedule(dynamic) num_threads(3)
    for (int i = 0; i < 30; i++) {
        IPRO_ITERATION();
        visit("dynamic");
    }
#pragma omp parallel for schedule(guided) num_threads(3)
    for (int i = 0; i < 30; i++)
        visit("guided");
#pragma omp parallel for schedule(runtime) num_threads(3)
    for (int i = 0; i < 30; i++)
        visit("runtime");
#pragma omp parallel sections num_threads(3)
    {
        visit("section");
#pragma omp section
        visit("section");
    }
    IPRO_LOOP_END("loops");
}

static void tasks(void)
{
    IPRO_SCOPE("tasks");
    int sum = 0;
#pragma omp parallel num_threads(3) reduction(task, + : sum)
#pragma omp single nowait
    for (int i = 0; i < 30; i++) {
#pragma omp task in_reduction(+ : sum)
        {
            visit("task");
            BURN(0.001);
            sum++;
        }
    }
    CHECK(sum == 30);
}

static void nested(void)
{
    IPRO_SCOPE("nested");
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        IPRO_SCOPE("outer");
#pragma omp parallel num_threads(2)
        visit("inner");
    }
}

void plugin_run(double unused);
void plugin_run(double unused)
{
    (void)unused;
    IPRO_BEGIN("main");
    plain();
    loops();
    tasks();
    nested();
    IPRO_END("main");
#pragma omp parallel num_threads(3)
    visit("outside");
}

int main(void)
{
    plugin_run(0);
    return 0;
}
