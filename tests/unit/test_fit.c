/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "base/fit.h"
#include "base/memory.h"
#include "base/text.h"

static void any_text_fits_any_width_and_stays_valid(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a", "::", "<", ">", "(", ")", " ", "é", "文", "e\xcc\x81", "operator<"};
    uint64_t seed = 1;
    for (int turn = 0; turn < 5000; turn++) {
        char *text = ipro_format("x");
        for (uint32_t count = random_below(&seed, 40); count > 0; count--)
            ipro_append(&text, "", "%s", pieces[random_below(&seed, IPRO_COUNT_OF(pieces))]);
        size_t width = 4 + random_below(&seed, 40);
        ipro_text_fit(text, width, turn % 2);
        assert_in_range(ipro_text_width(text), 1, width);
        assert_owned_text(ipro_text_printable(text), text);
        free(text);
    }
}

static void a_function_gives_up_the_least_telling_parts_first(void **state)
{
    (void)state;
    char name[] = "solver::Grid<double, 3>::relax(int, double)";
    ipro_text_fit(name, 40, true);
    assert_string_equal(name, "solver::Grid<double, 3>::relax(..)");
    ipro_text_fit(name, 30, true);
    assert_string_equal(name, "solver::Grid<..>::relax(..)");
    ipro_text_fit(name, 16, true);
    assert_string_equal(name, "solv..:relax(..)");
}

RUN_TESTS(cmocka_unit_test(any_text_fits_any_width_and_stays_valid),
          cmocka_unit_test(a_function_gives_up_the_least_telling_parts_first))
