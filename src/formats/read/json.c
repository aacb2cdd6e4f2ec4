/* SPDX-License-Identifier: MIT */
#include "formats/read/json.h"

#include <math.h>
#include <string.h>

bool ipro_json_has_key(const struct ipro_input *input, const char *key)
{
    char *quoted = ipro_format("\"%s", key);
    bool is_found = (ipro_input_starts_with(input, "{") || ipro_input_starts_with(input, "[")) &&
                    memmem(input->bytes.start, input->bytes.size, quoted, strlen(quoted));
    free(quoted);
    return is_found;
}

/* Each becomes {} and blanks, which keeps every place as it is, and reads as no number. */
static void blank_bare_words(char *at)
{
    static const char *const words[] = {"NaN", "-Infinity", "Infinity", "nan", "-nan", "inf", "-inf"};
    for (; *(at += strcspn(at, "\"NIni-")); at++) {
        if (*at == '"') {
            while (*(at += 1 + strcspn(at + 1, "\"\\")) == '\\' && at[1])
                at++;
            if (!*at)
                return;
        }
        for (size_t i = 0; *at != '"' && i < IPRO_COUNT_OF(words); i++)
            if (ipro_after(at, words[i])) {
                memset(at, ' ', strlen(words[i]));
                at[0] = '{';
                at[1] = '}';
            }
    }
}

int ipro_json_next(struct ipro_input *input, json_t **value)
{
    char *start = input->bytes.start;
    if (input->position == 0)
        blank_bare_words(start);
    *value = NULL;
    if ((input->position += strspn(start + input->position, " \t\r\n")) >= input->bytes.size)
        return 0;
    json_error_t problem;
    size_t left = input->bytes.size - input->position;
    if (left > INT32_MAX)
        return ipro_too_much(input, "GiB of JSON", 2);
    if ((*value =
             json_loadb(start + input->position, left, JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, &problem))) {
        input->position += (size_t)problem.position;
        return 0;
    }
    input->line = (size_t)(problem.line > 0 ? problem.line : 1);
    for (size_t i = 0; i < input->position; i++)
        input->line += start[i] == '\n';
    return ipro_bad_line(input, "%s", problem.text);
}

int ipro_json_read(struct ipro_input *input, int (*read)(struct ipro_input *input, json_t *root))
{
    json_t *root;
    int result = ipro_json_next(input, &root);
    size_t end = input->position + strspn(input->bytes.start + input->position, " \t\r\n");
    if (result == 0)
        result = end < input->bytes.size ? ipro_bad_byte(input, end, "more follows the JSON") : read(input, root);
    json_decref(root);
    return result;
}

double ipro_json_member_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *ipro_json_member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

void ipro_json_set_facts(struct ipro_profile *profile, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (json_is_number(value))
            ipro_profile_set_number(profile, ipro_intern_format(&profile->strings, IPRO_USER_KEY_PREFIX "%s", key),
                                    json_number_value(value));
        else if (json_is_string(value) || json_is_boolean(value))
            ipro_set_fact(profile, key,
                          json_is_string(value) ? json_string_value(value)
                          : json_is_true(value) ? "true"
                                                : "false");
    }
}
