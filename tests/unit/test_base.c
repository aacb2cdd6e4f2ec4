/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "base/forest.h"
#include "base/statistics.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

struct node {
    ipro_id parent;
    uint32_t label;
};

static void equal_items_get_one_id(void **state)
{
    (void)state;
    uint64_t seed = 1;
    ipro_id first_id[500] = {0};
    IPRO_SET(struct node) set;
    IPRO_SET_INIT(set, parent);
    for (uint32_t turn = 0; turn < 5000; turn++) {
        uint32_t key = random_below(&seed, 500);
        assert_int_equal(IPRO_SET_FIND(set, .parent = key), first_id[key]);
        size_t expected = first_id[key] ? first_id[key] : set.count;
        first_id[key] = IPRO_SET_ADD(set, key, turn);
        assert_int_equal(first_id[key], expected);
    }
    ipro_set_free(&set.set);
}

static void equal_texts_get_one_pointer(void **state)
{
    (void)state;
    struct ipro_strings strings = {0};
    const char *first = ipro_intern(&strings, "text 7");
    for (int i = 0; i < 1000; i++)
        assert_int_equal(ipro_intern_format(&strings, "text %d", i) == first, i == 7);
    ipro_strings_free(&strings);
}

static int by_label(const void *left, const void *right, void *context)
{
    const struct node *nodes = context;
    return IPRO_COMPARE(nodes[*(const ipro_id *)left].label, nodes[*(const ipro_id *)right].label);
}

static void a_subtree_is_a_run_of_the_order(void **state)
{
    (void)state;
    uint64_t seed = 2;
    IPRO_SET(struct node) nodes;
    IPRO_SET_INIT(nodes, label);
    while (nodes.count < 300)
        IPRO_SET_ADD(nodes, random_below(&seed, nodes.count), random_below(&seed, 1000));
    struct ipro_forest forest = ipro_forest_arrange(&nodes.set, by_label, nodes.items);
    for (ipro_id one = 1; one < nodes.count; one++) {
        assert_int_equal(forest.order[forest.position[one]], one);
        for (ipro_id other = 1; other < nodes.count; other++) {
            ipro_id ancestor = other;
            while (ancestor && ancestor != one)
                ancestor = nodes.items[ancestor].parent;
            assert_int_equal(forest.position[other] - forest.position[one] < forest.size[one], ancestor == one);
            if (nodes.items[one].parent == nodes.items[other].parent)
                assert_int_equal(nodes.items[one].label < nodes.items[other].label,
                                 forest.position[one] < forest.position[other]);
        }
    }
    ipro_forest_free(&forest);
    ipro_set_free(&nodes.set);
}

static void the_margin_covers_the_truth_95_times_in_100(void **state)
{
    (void)state;
    const uint32_t percents[] = {1, 10, 50, 97};
    uint64_t seed = 3;
    for (size_t i = 0; i < IPRO_COUNT_OF(percents); i++) {
        int covered = 0;
        for (int run = 0; run < 2000; run++) {
            double hits = 0;
            for (int sample = 0; sample < 500; sample++)
                hits += random_below(&seed, 100) < percents[i];
            covered += fabs(hits / 500 - percents[i] / 100.0) <= ipro_share_margin(hits / 500, hits, 500);
        }
        assert_in_range(covered, 1880, percents[i] == 50 ? 1930 : 2000);
    }
}

static void quantities_round_into_the_next_unit(void **state)
{
    (void)state;
    assert_string_equal(ipro_show_seconds(4.214).text, "4.21 s");
    assert_string_equal(ipro_show_seconds(0.99996).text, "1.00 s");
    assert_string_equal(ipro_show_seconds(0.0123).text, "12.3 ms");
    assert_string_equal(ipro_show_bytes(999).text, "999 B");
    assert_string_equal(ipro_show_bytes(999900).text, "1.00 MB");
    assert_string_equal(ipro_show_count(-123456).text, "-123,456");
    assert_string_equal(ipro_show_share(0.9999).text, ">99.9%");
    assert_string_equal(ipro_show_share(0.0001).text, "<0.1%");
    assert_string_equal(ipro_show_share(1).text, "100.0%");
}

static void foreign_text_is_made_harmless(void **state)
{
    (void)state;
    assert_owned_text(ipro_text_printable("é\x1b[0m\xc2\x9b"), "é\\x1b[0m\\x9b");
    assert_owned_text(ipro_text_printable("\xc0\xaf"), IPRO_REPLACEMENT_TEXT IPRO_REPLACEMENT_TEXT); /* overlong */
    assert_owned_text(ipro_text_printable("cut\xe2"), "cut" IPRO_REPLACEMENT_TEXT);
    assert_owned_text(ipro_shell_quote("it's $HOME"), "'it'\\''s $HOME'");
    assert_owned_text(ipro_shell_quote(""), "''");
    assert_owned_text(ipro_shell_quote("a/b.ipro"), "a/b.ipro");
}

static void appended_items_are_found_and_grown_room_is_zero(void **state)
{
    (void)state;
    IPRO_SET(uint64_t) numbers;
    ipro_set_init(&numbers.set, sizeof(uint64_t), sizeof(uint64_t));
    for (uint64_t number = 1; number < 5000; number++)
        assert_int_equal((number % 700 ? ipro_set_append : ipro_set_add)(&numbers.set, &number), number);
    for (uint64_t number = 1; number < 5000; number++)
        assert_int_equal(ipro_set_find(&numbers.set, &number), number);
    ipro_set_free(&numbers.set);

    size_t bytes = 9000001, capacity = 5;
    char *grown = ipro_grow(memset(ipro_alloc(bytes + 3, 1), 1, bytes + 3), &capacity, bytes, 1);
    assert_true(grown[4] == 1 && !memchr(grown + 5, 1, capacity - 5));
    free(grown);
}

RUN_TESTS(cmocka_unit_test(appended_items_are_found_and_grown_room_is_zero), cmocka_unit_test(equal_items_get_one_id),
          cmocka_unit_test(equal_texts_get_one_pointer), cmocka_unit_test(a_subtree_is_a_run_of_the_order),
          cmocka_unit_test(the_margin_covers_the_truth_95_times_in_100),
          cmocka_unit_test(quantities_round_into_the_next_unit), cmocka_unit_test(foreign_text_is_made_harmless))
