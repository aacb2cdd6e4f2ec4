/* SPDX-License-Identifier: MIT */
#include "sweep/grid.h"

#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* A value that is too long for a name is cut, and ends in ~ and its hash of 40 bits. */
enum { LONGEST_VALUE_IN_NAME = 64, HASH_BYTES = 11 };

static int too_many_runs(const char *key, struct ipro_error *error)
{
    return ipro_refuse(error, "give fewer values, or a range with a step, as in 1..1024x2",
                       "with the values of %s the grid has more than %s points", key,
                       ipro_show_count(IPRO_MAX_SWEEP_RUNS).text);
}

static bool starts_number(const char *text)
{
    return isdigit((unsigned char)text[*text == '-']);
}

/* So ../input and v1..v2 are plain values. */
static bool is_meant_as_range(const char *item)
{
    const char *dots = strstr(item, "..");
    return dots && starts_number(item) && starts_number(dots + 2) && !item[strspn(item, DIGITS ".-+x*:")];
}

static bool take_number(const char **text, long long *number)
{
    char *end;
    if (!starts_number(*text))
        return false;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return errno == 0;
}

struct range {
    long long first;
    long long last;
    long long step;
    bool multiplies;
};

static bool parse_range(const char *text, struct range *range)
{
    *range = (struct range){.step = 1};
    if (!take_number(&text, &range->first) || strncmp(text, "..", 2) != 0)
        return false;
    text += 2;
    if (!take_number(&text, &range->last))
        return false;
    if (*text == '+' || *text == 'x') {
        range->multiplies = *text++ == 'x';
        if (!take_number(&text, &range->step))
            return false;
    }
    bool rises = range->multiplies ? range->step > 1 && range->first > 0 : range->step > 0;
    return !*text && rises && range->first <= range->last;
}

static int add_range(struct ipro_grid *grid, struct ipro_parameter *parameter, const char *item,
                     struct ipro_error *error)
{
    struct range range;
    if (!parse_range(item, &range))
        return ipro_refuse(error,
                           "write 1..4, 100..400+100 or 1..64x2; list other values, and write \\. for a plain dot",
                           "'%s' of %s is no rising range of whole numbers", item, parameter->key);
    for (long long value = range.first; value <= range.last;) {
        IPRO_SET_ADD(parameter->values, ipro_intern_format(&grid->strings, "%lld", value));
        if (parameter->values.count - 1 > IPRO_MAX_SWEEP_RUNS)
            return too_many_runs(parameter->key, error);
        if (range.multiplies ? __builtin_mul_overflow(value, range.step, &value)
                             : __builtin_add_overflow(value, range.step, &value))
            break;
    }
    return 0;
}

static int add_values(struct ipro_grid *grid, struct ipro_parameter *parameter, const char *list,
                      struct ipro_error *error)
{
    char *item = ipro_alloc(strlen(list) + 1, 1);
    int result = 0;
    do {
        size_t length = 0;
        bool has_escape = false;
        for (; *list && *list != ','; list++) {
            bool escapes = *list == '\\' && list[1] && strchr("\\,.", list[1]);
            has_escape |= escapes;
            list += escapes;
            item[length++] = *list;
        }
        item[length] = '\0';
        if (!has_escape && is_meant_as_range(item))
            result = add_range(grid, parameter, item, error);
        else
            IPRO_SET_ADD(parameter->values, ipro_intern(&grid->strings, item));
    } while (result == 0 && *list++);
    free(item);
    return result;
}

/* It depends on the keys alone, so that a point keeps its name when a sweep gets more values. */
static long room_for_each_value(const struct ipro_grid *grid)
{
    long room = NAME_MAX;
    for (size_t i = 0; i < grid->parameters.count; i++)
        room -= (long)(strlen(grid->parameters.items[i].key) + strlen("=,"));
    room /= grid->parameters.count > 0 ? (long)grid->parameters.count : 1;
    return room < LONGEST_VALUE_IN_NAME ? room : LONGEST_VALUE_IN_NAME;
}

static int check_key(const struct ipro_grid *grid, const char *key, struct ipro_error *error)
{
    if (strspn(key, LETTERS) == 0 || key[strspn(key, LETTERS DIGITS ".-")])
        return ipro_refuse(error, "start it with a letter, and go on with letters, digits, _, . and -",
                           "'%s' cannot be the name of a parameter", key);
    if (strcmp(key, IPRO_REPEAT_KEY) == 0)
        return ipro_refuse(error, "use --repeats, or another name", "the sweep sets '%s' itself", key);
    for (size_t i = 0; i < grid->parameters.count; i++)
        if (grid->parameters.items[i].key == key)
            return ipro_refuse(error, "give all its values at once, with commas between them",
                               "the parameter %s is given twice", key);
    return 0;
}

int ipro_grid_add(struct ipro_grid *grid, const char *definition, struct ipro_error *error)
{
    const char *equals = strchr(definition, '=');
    if (!equals || !equals[1])
        return ipro_refuse(error, "write it as n=100,200,400", "the parameter '%s' has no values", definition);
    const char *key = ipro_intern_format(&grid->strings, "%.*s", (int)(equals - definition), definition);
    int result = check_key(grid, key, error);
    if (result != 0)
        return result;
    struct ipro_parameter parameter = {.key = key};
    ipro_set_init(&parameter.values.set, sizeof *parameter.values.items, sizeof *parameter.values.items);
    result = add_values(grid, &parameter, equals + 1, error);
    IPRO_PUSH(grid->parameters, parameter);
    if (result == 0 && ipro_grid_points(grid) > IPRO_MAX_SWEEP_RUNS)
        return too_many_runs(key, error);
    if (result == 0 && room_for_each_value(grid) < HASH_BYTES)
        return ipro_refuse(error, "use fewer parameters, or shorter names",
                           "with %s the parameters no longer fit in the name of a folder", key);
    return result;
}

void ipro_grid_free(struct ipro_grid *grid)
{
    for (size_t i = 0; i < grid->parameters.count; i++)
        ipro_set_free(&grid->parameters.items[i].values.set);
    free(grid->parameters.items);
    ipro_strings_free(&grid->strings);
}

size_t ipro_grid_points(const struct ipro_grid *grid)
{
    size_t points = 1;
    for (size_t i = 0; i < grid->parameters.count; i++)
        points *= grid->parameters.items[i].values.count - 1;
    return points;
}

const char *ipro_grid_value(const struct ipro_grid *grid, size_t point, size_t parameter)
{
    const struct ipro_parameter *parameters = grid->parameters.items;
    for (size_t later = parameter + 1; later < grid->parameters.count; later++)
        point /= parameters[later].values.count - 1;
    return parameters[parameter].values.items[1 + point % (parameters[parameter].values.count - 1)];
}

/* The length of the {KEY} that `text` starts with, or 0. */
static size_t match_placeholder(const struct ipro_grid *grid, const char *text, size_t *parameter)
{
    for (*parameter = 0; *text == '{' && *parameter < grid->parameters.count; ++*parameter) {
        const char *key = grid->parameters.items[*parameter].key;
        size_t length = strlen(key);
        if (strncmp(text + 1, key, length) == 0 && text[length + 1] == '}')
            return length + 2;
    }
    return 0;
}

char *ipro_grid_fill(const struct ipro_grid *grid, size_t point, const char *word, bool *is_used)
{
    IPRO_VECTOR(char) filled = {0};
    for (const char *at = word; *at;) {
        size_t parameter, length;
        if (*at == '{' && (length = match_placeholder(grid, at + 1, &parameter)) && at[length + 1] == '}') {
            for (size_t i = 1; i <= length; i++)
                IPRO_PUSH(filled, at[i]);
            at += length + 2;
        } else if ((at == word || at[-1] != '$') && (length = match_placeholder(grid, at, &parameter))) {
            for (const char *value = ipro_grid_value(grid, point, parameter); *value; value++)
                IPRO_PUSH(filled, *value);
            if (is_used)
                is_used[parameter] = true;
            at += length;
        } else {
            IPRO_PUSH(filled, *at++);
        }
    }
    IPRO_PUSH(filled, '\0');
    return filled.items;
}

static char *value_in_name(const char *value, size_t room)
{
    char *name = ipro_alloc(3 * strlen(value) + 1, 1), *end = name;
    for (const char *at = value; *at; at++)
        end += snprintf(end, sizeof "%00", strchr(LETTERS DIGITS ".-+", *at) ? "%c" : "%%%02X", (unsigned char)*at);
    if ((size_t)(end - name) > room)
        snprintf(name + room - HASH_BYTES, HASH_BYTES + 1, "~%010" PRIx64, ipro_hash(value, strlen(value)));
    return name;
}

char *ipro_grid_point_name(const struct ipro_grid *grid, size_t point)
{
    char *name = NULL;
    for (size_t i = 0; i < grid->parameters.count; i++) {
        char *value = value_in_name(ipro_grid_value(grid, point, i), (size_t)room_for_each_value(grid));
        ipro_append(&name, ",", "%s=%s", grid->parameters.items[i].key, value);
        free(value);
    }
    return name ? name : ipro_format("%s", "");
}
