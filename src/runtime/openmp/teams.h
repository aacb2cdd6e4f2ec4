/* SPDX-License-Identifier: MIT */
/* OpenMP's teams, whichever runtime tells of them: who waits for how long, and where the team was started.
 * The primary thread settles a team at its end, since a worker may not hear of that until it is next needed. */
#ifndef IPRO_RUNTIME_OPENMP_TEAMS_H
#define IPRO_RUNTIME_OPENMP_TEAMS_H

#include "runtime/regions/tracks.h"

enum { IPRO_MAX_TEAM_SIZE = 1024, IPRO_MAX_TEAM_LEVELS = 8 };

/* Where a walk of the starter's stack begins. It stays good for as long as the team lasts. pc is 0 if unknown. */
struct ipro_team_origin {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
};

struct ipro_member {
    _Alignas(64) uint64_t joined_at;
    uint64_t waited_ticks;
    uint64_t waiting_since; /* 0 while it works */
    uint64_t tasks;
};

struct ipro_membership {
    struct ipro_team *team;
    struct ipro_member *member;
    uint64_t serial;
    const struct ipro_mark_record *region; /* innermost when it joined */
};

/* In memory of the primary's that is never freed, so a late worker may look at it. */
struct ipro_team {           // NOLINT(clang-analyzer-optin.performance.Padding): the gaps part the cache lines
    _Atomic uint64_t serial; /* 0 once it has ended */
    bool is_wrapped;         /* GCC's entry points were seen, so OMPT must not count it again */
    bool is_further;         /* it is inside another team or beside one, so its threads come on top of those */
    const void *code;
    const struct ipro_mark_record *region;
    /* Workers read only the above, so the rest stays in the primary's cache. */
    _Alignas(64) struct ipro_parallel_record *process;
    struct ipro_team_origin origin;
    uint64_t beside_since;            /* 0 unless another thread had started the first team */
    struct ipro_membership outer;     /* the primary's, before */
    struct ipro_membership as_worker; /* the primary's, if it is a worker of another team */
    _Alignas(64) _Atomic uint32_t size;
    struct ipro_member members[IPRO_MAX_TEAM_SIZE];
};

struct ipro_team_state {
    struct ipro_membership innermost;
    struct ipro_membership as_worker;
    unsigned level; /* of the teams that this thread has started */
    unsigned mpi_depth;
    bool is_starting_wrapped;
};

extern IPRO_THREAD_LOCAL struct ipro_team_state ipro_this_member;

static inline bool ipro_membership_lasts(const struct ipro_membership *membership)
{
    return membership->team &&
           atomic_load_explicit(&membership->team->serial, memory_order_acquire) == membership->serial;
}

static inline bool ipro_is_in_team(void)
{
    return ipro_membership_lasts(&ipro_this_member.innermost);
}

/* In MPI, in a barrier, or a worker with no team. Async-signal-safe. */
bool ipro_thread_is_waiting(void);

/* By the primary, which thereby joins. NULL if it is not measured; the others accept that. */
struct ipro_team *ipro_team_begin(const void *code, bool is_wrapped, struct ipro_team_origin origin);
void ipro_team_end(struct ipro_team *team);
/* The primary has joined already. With a `size` of 0, for unknown, places go in the order of arrival. */
void ipro_team_join(struct ipro_team *team, uint32_t place, uint32_t size);

/* Gives whether it was waiting before. */
bool ipro_team_set_waiting(bool is_waiting);
void ipro_team_count_task(void);

#endif
