/* SPDX-License-Identifier: MIT */
/* Random profiles, with every part of the model filled, through the store and every view. */
#include "unit.h"

#include "analysis/cost_table.h"
#include "formats/formats.h"
#include "formats/read/recognise.h"
#include "profile/merge.h"
#include "profile/schema.h"
#include "profile/store.h"
#include "render/render.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void fill_field(struct ipro_profile *profile, const struct ipro_field *field, void *value, uint64_t *seed)
{
    static const char *const texts[] = {"process", "thread", "samples",     "cpu_time",
                                        "s",       "",       "a'b\"\n\xff", "[incomplete]"};
    bool is_null = !field->required && random_below(seed, 4) == 0;
    if (field->type == IPRO_FIELD_TEXT) {
        *(const char **)value =
            ipro_intern(&profile->strings, is_null ? NULL : texts[random_below(seed, IPRO_COUNT_OF(texts))]);
    } else if (field->type == IPRO_FIELD_INTEGER) {
        *(int64_t *)value = is_null ? IPRO_UNKNOWN : (int64_t)random_below(seed, 1000) << random_below(seed, 50);
    } else if (field->type == IPRO_FIELD_REAL) {
        *(double *)value = is_null ? NAN : random_below(seed, 1000) / 7.0;
    } else {
        size_t count = ipro_entity_set(ipro_entity_named(field->target), profile)->count;
        *(ipro_id *)value = is_null || count == 1 ? 0 : 1 + random_below(seed, count - 1);
    }
}

static void make_random_profile(struct ipro_profile *profile, uint64_t seed)
{
    ipro_profile_init(profile);
    for (const struct ipro_entity *entity = ipro_entities; entity->name; entity++) {
        char *item = ipro_alloc(1, entity->item_bytes);
        for (uint32_t count = !entity->optional + random_below(&seed, 40); count > 0; count--) {
            for (const struct ipro_field *field = entity->fields; field->name; field++)
                fill_field(profile, field, item + field->offset, &seed);
            ipro_set_add(ipro_entity_set(entity, profile), item);
        }
        free(item);
    }
    for (int i = 0; i < 200; i++) {
        struct ipro_value value = {.value = 1 + random_below(&seed, 100)};
        value.context = 1 + random_below(&seed, profile->contexts.count - 1);
        value.location = 1 + random_below(&seed, profile->locations.count - 1);
        value.metric = 1 + random_below(&seed, profile->metrics.count - 1);
        IPRO_PUSH(profile->values, value);
    }
}

static FILE *stored(const struct ipro_profile *profile)
{
    FILE *file = fdopen(memfd_create("profile", 0), "w+");
    assert_int_equal(ipro_store_write(profile, file, &(struct ipro_error){0}), 0);
    fflush(file);
    return file;
}

static int load(struct ipro_profile *profile, FILE *file)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    ipro_profile_init(profile);
    return ipro_read_profile(profile, path, &(struct ipro_error){0});
}

static void assert_fields_equal(const struct ipro_entity *entity, const char *left, const char *right)
{
    for (const struct ipro_field *field = entity->fields; field->name; field++) {
        const void *one = left + field->offset, *other = right + field->offset;
        if (field->type == IPRO_FIELD_TEXT && *(const char *const *)one && *(const char *const *)other)
            assert_string_equal(*(const char *const *)one, *(const char *const *)other);
        else
            assert_memory_equal(one, other, field->type == IPRO_FIELD_REFERENCE ? sizeof(ipro_id) : sizeof(int64_t));
    }
}

static double value_at(const struct ipro_profile *profile, const struct ipro_value *place)
{
    double sum = 0;
    for (const struct ipro_value *value = profile->values.items; value < profile->values.items + profile->values.count;
         value++)
        if (value->context == place->context && value->location == place->location && value->metric == place->metric)
            sum += value->value;
    return sum;
}

static void the_store_gives_back_what_it_was_given(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct ipro_profile written, loaded;
        make_random_profile(&written, seed);
        FILE *file = stored(&written);
        assert_int_equal(load(&loaded, file), 0);
        for (const struct ipro_entity *entity = ipro_entities; entity->name; entity++) {
            const struct ipro_set *before = ipro_entity_set(entity, &written),
                                  *after = ipro_entity_set(entity, &loaded);
            assert_int_equal(before->count, after->count);
            for (size_t at = before->item_bytes; at < before->count * before->item_bytes; at += before->item_bytes)
                assert_fields_equal(entity, (const char *)before->items + at, (const char *)after->items + at);
        }
        for (size_t i = 0; i < written.values.count; i++)
            assert_true(value_at(&written, &written.values.items[i]) == value_at(&loaded, &written.values.items[i]));
        fclose(file);
        ipro_profile_free(&written);
        ipro_profile_free(&loaded);
    }
}

/* A key with padding in it would make equal items differ now and then. */
static void no_key_has_padding(void **state)
{
    (void)state;
    for (const struct ipro_entity *entity = ipro_entities; entity->name; entity++) {
        size_t bytes = 0;
        for (const struct ipro_field *field = entity->fields; field->name; field++)
            if (field->offset < entity->key_bytes)
                bytes += field->type == IPRO_FIELD_REFERENCE ? sizeof(ipro_id) : sizeof(int64_t);
        assert_int_equal(bytes, entity->key_bytes);
    }
}

static void show_everything(struct ipro_profile *profile)
{
    struct ipro_selection selection;
    FILE *sink = fopen("/dev/null", "w");
    bool is_selected = ipro_select(&selection, profile, &(struct ipro_filter){0}, &(struct ipro_error){0}) == 0;
    for (const struct ipro_view *view = ipro_views; is_selected && view->name; view++) {
        struct ipro_table table;
        view->build(&table, &selection, &(struct ipro_view_options){0});
        for (const struct ipro_renderer *renderer = ipro_renderers; renderer->name; renderer++)
            renderer->render(&table, sink, 1 + profile->stacks.count * 3);
        ipro_table_free(&table);
    }
    for (const struct ipro_format *format = ipro_formats; is_selected && format->name; format++)
        if (format->write)
            /* Any profile can be folded; other formats need a part that it may lack. */
            assert_true(format->write(profile, selection.metric, sink, &(struct ipro_error){0}) == 0 ||
                        format->write != ipro_folded_write);
    ipro_selection_free(&selection);
    fclose(sink);
}

static void a_damaged_file_is_refused_or_shown_and_never_crashes(void **state)
{
    (void)state;
    int refused = 0;
    for (uint64_t turn = 1; turn <= 400; turn++) {
        uint64_t seed = turn;
        struct ipro_profile profile;
        make_random_profile(&profile, seed);
        FILE *file = stored(&profile);
        ipro_profile_free(&profile);
        size_t size = (size_t)ftell(file);
        for (int i = 0; i < 3; i++) {
            uint8_t byte = (uint8_t)random_below(&seed, 256);
            assert_int_equal(pwrite(fileno(file), &byte, 1, random_below(&seed, size)), 1);
        }
        if (load(&profile, file) == 0)
            show_everything(&profile);
        else
            refused++;
        ipro_profile_free(&profile);
        fclose(file);
    }
    assert_in_range(refused, 40, 360);
}

static double total_by_brute_force(const struct ipro_profile *profile, ipro_id metric, ipro_id function)
{
    double total = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        ipro_id stack = profile->contexts.items[profile->values.items[i].context].stack;
        while (stack && ipro_stack_function(profile, stack) != function)
            stack = profile->stacks.items[stack].parent;
        total += stack && profile->values.items[i].metric == metric ? profile->values.items[i].value : 0;
    }
    return total;
}

static void a_total_counts_recursion_once(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct ipro_profile profile;
        struct ipro_selection selection;
        make_random_profile(&profile, seed);
        assert_int_equal(ipro_select(&selection, &profile, &(struct ipro_filter){0}, &(struct ipro_error){0}), 0);
        ipro_groups groups = ipro_group_stacks(&selection, ipro_by_function);
        for (size_t i = 0; i < groups.count; i++)
            assert_true(groups.items[i].costs.total.value ==
                        total_by_brute_force(&profile, 1, groups.items[i].key.first));
        free(groups.items);
        ipro_selection_free(&selection);
        ipro_profile_free(&profile);
    }
}

static double sum_under(const struct ipro_profile *profile, const char *metric, const char *leaf)
{
    double sum = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        ipro_id stack = profile->contexts.items[value->context].stack;
        if (value->metric == ipro_profile_find_metric(profile, metric) && stack &&
            ipro_function_is_mark(profile, ipro_stack_function(profile, stack), leaf))
            sum += value->value;
    }
    return sum;
}

static void a_merge_keeps_every_value_under_its_name(void **state)
{
    (void)state;
    double seen = 0;
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct ipro_profile merged;
        struct ipro_merger merger;
        double expected = 0;
        ipro_profile_init(&merged);
        ipro_merger_init(&merger, &merged);
        for (uint64_t i = 0; i < 4; i++) {
            struct ipro_profile part;
            make_random_profile(&part, seed * 4 + i);
            for (size_t id = 1; id < part.metrics.count; id++)
                part.metrics.items[id] = (struct ipro_metric){part.metrics.items[id].name, "s", "sum", false, NULL};
            assert_int_equal(ipro_merger_add(&merger, &part, "part", &(struct ipro_error){0}), 0);
            expected += sum_under(&part, "cpu_time", "thread");
            ipro_profile_free(&part);
        }
        ipro_merger_finish(&merger);
        assert_true(sum_under(&merged, "cpu_time", "thread") == expected);
        seen += expected;
        show_everything(&merged);
        ipro_profile_free(&merged);
    }
    assert_true(seen > 0);
}

RUN_TESTS(cmocka_unit_test(a_merge_keeps_every_value_under_its_name),
          cmocka_unit_test(the_store_gives_back_what_it_was_given), cmocka_unit_test(no_key_has_padding),
          cmocka_unit_test(a_damaged_file_is_refused_or_shown_and_never_crashes),
          cmocka_unit_test(a_total_counts_recursion_once))
