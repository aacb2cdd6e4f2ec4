/* SPDX-License-Identifier: MIT */
#include "kernels/latency.h"

#include "kernels/scramble.h"

#include <math.h>

enum { LINE_BYTES = 64, LOADS_OF_A_TRY = 100000, TRIES = 5, MOST_WARMING_LOADS = 2000000 };

struct line {
    _Alignas(LINE_BYTES) struct line *next;
};

struct chase {
    struct line *lines;
    size_t count;
    struct line *at;
    size_t loads;
};

/* Each goes in after any of those before it, which makes one cycle through all. */
static void link_lines(size_t member, void *context)
{
    struct chase *chase = context;
    struct line *lines = chase->lines;
    (void)member;
    lines[0].next = lines;
    for (size_t i = 1; i < chase->count; i++) {
        struct line *earlier = &lines[ipro_scramble(i) % i];
        lines[i].next = earlier->next;
        earlier->next = &lines[i];
    }
}

static void follow(size_t member, void *context)
{
    struct chase *chase = context;
    struct line *at = chase->at;
    (void)member;
    for (size_t left = chase->loads; left > 0; left--)
        at = at->next;
    chase->at = at;
}

double ipro_seconds_of_a_load(struct ipro_team *team, const struct ipro_area *area, size_t bytes)
{
    size_t count = bytes > LINE_BYTES ? bytes / LINE_BYTES : 1;
    struct chase chase = {area->start, count, area->start, count < MOST_WARMING_LOADS ? count : MOST_WARMING_LOADS};
    ipro_team_run(team, link_lines, &chase);
    ipro_team_run(team, follow, &chase);
    chase.loads = LOADS_OF_A_TRY;
    double best = INFINITY;
    for (int trial = 0; trial < TRIES; trial++)
        best = fmin(best, ipro_team_run(team, follow, &chase));
    return best / LOADS_OF_A_TRY;
}
