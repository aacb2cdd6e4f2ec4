/* SPDX-License-Identifier: MIT */
/* GCC's OpenMP has no tool interface, so these stand before the functions that start a team. */
#include "runtime/export.h"
#include "runtime/late.h"
#include "runtime/openmp/teams.h"

typedef void team_body(void *data);

struct team {
    void *reductions; /* GOMP_parallel_reductions looks for them at the start of its data */
    team_body *body;
    void *data;
    struct ipro_team *measured;
};

/* After the body comes the barrier that ends the team, in which tasks may still run. */
static void run_member(void *state)
{
    const struct team *team = state;
    ipro_team_join(team->measured, 0, 0);
    team->body(team->data);
    ipro_team_set_waiting(true);
}

/* In libipro the names have libgomp's versions, and not as the default: the loader then prefers them, but the linker
 * overlooks them and still links the program with libgomp. */
#ifdef IPRO_VERSIONED_WRAPPERS
#define WRAPPER_NAME(name, version) "ipro_wrap_" #name); __asm__(".symver ipro_wrap_" #name ", " #name "@" version
#else
#define WRAPPER_NAME(name, version) #name
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations
#define UNPACK(...) __VA_ARGS__
#define DEFINE_WRAPPER(name, version, has_reductions, parameters, arguments) \
    IPRO_EXPORT unsigned name(team_body *body, void *data, unsigned threads, \
                              UNPACK parameters) __asm__(WRAPPER_NAME(name, version)); \
    IPRO_EXPORT unsigned name(team_body *body, void *data, unsigned threads, UNPACK parameters) \
    { \
        static struct ipro_late_symbol symbol = {.text = #name}; \
        __typeof__(name) *next = (__typeof__(name) *)ipro_late_require(&symbol, (const void *)body); \
        struct ipro_team_origin origin = {(uint64_t)__builtin_return_address(0), (uint64_t)__builtin_dwarf_cfa(), \
                                          *(uint64_t *)__builtin_frame_address(0)}; \
        struct team team = {has_reductions ? *(void **)data : NULL, body, data, \
                            ipro_team_begin((const void *)body, true, origin)}; \
        if (!team.measured) \
            return next(body, data, threads, UNPACK arguments); \
        unsigned result = next(run_member, &team, threads, UNPACK arguments); \
        ipro_team_end(team.measured); \
        return result; \
    }

// NOLINTEND(bugprone-macro-parentheses)

#define DEFINE_LOOP(name, version) \
    DEFINE_WRAPPER(name, version, false, (long start, long end, long step, long chunk, unsigned flags), \
                   (start, end, step, chunk, flags))
#define DEFINE_RUNTIME_LOOP(name, version) \
    DEFINE_WRAPPER(name, version, false, (long start, long end, long step, unsigned flags), (start, end, step, flags))

/* Only GOMP_parallel_reductions has a result; the others' callers ignore it. */
DEFINE_WRAPPER(GOMP_parallel, "GOMP_4.0", false, (unsigned flags), (flags))
DEFINE_WRAPPER(GOMP_parallel_reductions, "GOMP_5.0", true, (unsigned flags), (flags))
DEFINE_WRAPPER(GOMP_parallel_sections, "GOMP_4.0", false, (unsigned count, unsigned flags), (count, flags))
DEFINE_LOOP(GOMP_parallel_loop_static, "GOMP_4.0")
DEFINE_LOOP(GOMP_parallel_loop_dynamic, "GOMP_4.0")
DEFINE_LOOP(GOMP_parallel_loop_guided, "GOMP_4.0")
DEFINE_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5")
DEFINE_LOOP(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5")
DEFINE_RUNTIME_LOOP(GOMP_parallel_loop_runtime, "GOMP_4.0")
DEFINE_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0")
DEFINE_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0")
