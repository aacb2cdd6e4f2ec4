/* SPDX-License-Identifier: MIT */
/* The suite's verification passes each kernel as it is, and fails it as soon as it is a little wrong. */
#include "kernels/suite.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

static const struct ipro_world alone = {.size = 1};

typedef void fault(ipro_kernel_function *kernel, struct ipro_operands operands);

static void ignore_thread(int thread, int threads, void *context)
{
    (void)thread;
    (void)threads;
    (void)context;
}

static struct ipro_loop_module load(const struct ipro_instruction_set *set)
{
    struct ipro_loop_module module;
    struct ipro_error error;
    if (ipro_loops_load(&module, set, &error) != 0)
        fail_msg("%s", error.cause);
    return module;
}

static bool passes(const struct ipro_loop_module *module, const struct ipro_kernel *kernel, double size,
                   enum ipro_variant variant, fault *run)
{
    enum { THREADS = 3, ALIGNMENT = 4096 };
    struct ipro_problem problem;
    ipro_problem_plan(&problem, kernel, size, &alone);
    void *area = aligned_alloc(ALIGNMENT, ipro_problem_bytes(&problem));
    ipro_problem_set_up(&problem, area);
    ipro_problem_restore(&problem);
    struct ipro_launches launches = {0};
    problem.operands.variant = variant;
    problem.operands.launches = &launches;
    if (variant >= IPRO_BASE_OPENMP && module->loops->start_openmp)
        problem.operands.workers = module->loops->start_openmp(THREADS, ignore_thread, NULL);
    ipro_kernel_function *function = ipro_loops_find(module, kernel->name);
    assert_non_null(function);
    run(function, problem.operands);
    bool is_right = ipro_problem_error(&problem) <= ipro_problem_tolerance(&problem);
    free(area);
    ipro_problem_free(&problem);
    return is_right;
}

static void as_it_is(ipro_kernel_function *kernel, struct ipro_operands operands)
{
    kernel(&operands);
}

static void do_nothing(ipro_kernel_function *kernel, struct ipro_operands operands)
{
    (void)kernel;
    (void)operands;
}

static void stop_one_short(ipro_kernel_function *kernel, struct ipro_operands operands)
{
    operands.n--;
    kernel(&operands);
}

static void go_one_beyond(ipro_kernel_function *kernel, struct ipro_operands operands)
{
    operands.n++;
    kernel(&operands);
}

static void shift_by_one(ipro_kernel_function *kernel, struct ipro_operands operands)
{
    for (size_t i = 0; i < IPRO_COUNT_OF(operands.reals); i++)
        operands.reals[i] = operands.reals[i] ? operands.reals[i] + 1 : NULL;
    for (size_t i = 0; i < IPRO_COUNT_OF(operands.ints); i++)
        operands.ints[i] = operands.ints[i] ? operands.ints[i] + 1 : NULL;
    if (operands.indices[0] && !operands.reals[0] && !operands.ints[0])
        operands.indices[0]++;
    kernel(&operands);
}

/* The sizes are below a vector, no multiple of one, and more than the sort merges at once. */
static void test_every_variant_is_right_with_all_instructions(void **state)
{
    static const double sizes[] = {1, 7, 331, 9001};
    (void)state;
    for (const struct ipro_instruction_set *set = ipro_instruction_sets; set->name; set++) {
        if (!set->is_here())
            continue;
        struct ipro_loop_module module = load(set);
        for (size_t i = 0; ipro_kernel_at(i); i++) {
            const struct ipro_kernel *kernel = ipro_kernel_at(i);
            for (size_t trial = 0; !kernel->needs_mpi && trial < IPRO_COUNT_OF(sizes) * IPRO_VARIANTS; trial++)
                if (!passes(&module, kernel, sizes[trial / IPRO_VARIANTS], trial % IPRO_VARIANTS, as_it_is))
                    fail_msg("%s is wrong in %s with %s at size %g", kernel->name,
                             ipro_variant_names[trial % IPRO_VARIANTS], set->name, sizes[trial / IPRO_VARIANTS]);
        }
    }
}

static void check_that_all_fail(fault *run, bool (*applies)(const struct ipro_kernel *kernel), double size)
{
    struct ipro_loop_module module = load(NULL);
    size_t count = 0;
    for (size_t i = 0; ipro_kernel_at(i); i++) {
        const struct ipro_kernel *kernel = ipro_kernel_at(i);
        if (kernel->needs_mpi || (applies && !applies(kernel)))
            continue;
        if (passes(&module, kernel, size, IPRO_BASE_SEQ, run))
            fail_msg("%s passes though it is wrong", kernel->name);
        count++;
    }
    assert_true(count >= 5);
}

static void test_a_kernel_that_does_nothing_fails(void **state)
{
    (void)state;
    check_that_all_fail(do_nothing, NULL, 5000);
}

static void test_a_kernel_whose_indices_are_off_by_one_fails(void **state)
{
    (void)state;
    check_that_all_fail(shift_by_one, NULL, 5000);
}

/* The minimum is planted in the middle, so the ends rightly do not matter. */
static bool needs_its_ends(const struct ipro_kernel *kernel)
{
    return strcmp(kernel->name, "Lcals_FIRST_MIN") != 0;
}

static void test_a_kernel_that_stops_one_short_fails(void **state)
{
    (void)state;
    check_that_all_fail(stop_one_short, needs_its_ends, 5000);
}

/* Any other would leave the guards. */
static bool is_one_plain_line(const struct ipro_kernel *kernel)
{
    return !kernel->dimensions && !kernel->plan;
}

static void test_a_kernel_that_goes_one_beyond_fails(void **state)
{
    (void)state;
    check_that_all_fail(go_one_beyond, is_one_plain_line, 5000);
}

/* An integral over one strip fewer is rightly the same. */
static bool is_a_long_sum(const struct ipro_kernel *kernel)
{
    return kernel->sums_items && kernel->inputs > 0;
}

static void test_one_term_missing_from_a_million_shows(void **state)
{
    (void)state;
    check_that_all_fail(stop_one_short, is_a_long_sum, 1e6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_variant_is_right_with_all_instructions),
        cmocka_unit_test(test_a_kernel_that_does_nothing_fails),
        cmocka_unit_test(test_a_kernel_whose_indices_are_off_by_one_fails),
        cmocka_unit_test(test_a_kernel_that_stops_one_short_fails),
        cmocka_unit_test(test_a_kernel_that_goes_one_beyond_fails),
        cmocka_unit_test(test_one_term_missing_from_a_million_shows),
    };
    setenv("OMP_WAIT_POLICY", "passive", 1); /* there are more threads than some machines have cores */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
