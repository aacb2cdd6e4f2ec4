/* SPDX-License-Identifier: MIT */
#include "ensemble/facts.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

double ipro_number_in(const char *text)
{
    char *end;
    if (!*text || text[strspn(text, "0123456789.eE+-")])
        return NAN;
    double number = strtod(text, &end);
    return !*end && isfinite(number) ? number : NAN;
}

static const char *bare_key(const char *key)
{
    return ipro_starts_with(key, IPRO_USER_KEY_PREFIX) ? key + strlen(IPRO_USER_KEY_PREFIX) : key;
}

static bool is_users_too(const struct ipro_profile *profile, const char *key)
{
    for (size_t id = 1; id < profile->metadata.count; id++) {
        const char *other = profile->metadata.items[id].key;
        if (other[0] == IPRO_USER_KEY_PREFIX[0] && bare_key(other) != other && strcmp(bare_key(other), key) == 0)
            return true;
    }
    return false;
}

static void add_fact(struct ipro_run *run, struct ipro_strings *strings, const struct ipro_profile *profile,
                     struct ipro_metadata fact)
{
    char digits[32];
    if (!fact.text && !isfinite(fact.number))
        return;
    if (!fact.text)
        snprintf(digits, sizeof digits, fact.number == floor(fact.number) ? "%.17g" : "%.15g", fact.number);
    const char *key = bare_key(fact.key);
    key = key == fact.key && is_users_too(profile, key) ? ipro_intern_format(strings, "ipro.%s", key)
                                                        : ipro_intern(strings, key);
    IPRO_PUSH(run->facts, {key, ipro_intern(strings, fact.text ? fact.text : digits),
                           fact.text ? ipro_number_in(fact.text) : fact.number});
}

void ipro_take_facts(struct ipro_run *run, struct ipro_strings *strings, const struct ipro_profile *profile)
{
    run->facts.items = ipro_grow(NULL, &run->facts.capacity, profile->metadata.count, sizeof *run->facts.items);
    add_fact(run, strings, profile, (struct ipro_metadata){"file", run->file, NAN});
    for (size_t id = 1; id < profile->metadata.count; id++)
        add_fact(run, strings, profile, profile->metadata.items[id]);
}

const struct ipro_metadata *ipro_run_fact(const struct ipro_run *run, const char *key)
{
    key = bare_key(key);
    for (size_t i = 0; i < run->facts.count; i++)
        if (strcmp(run->facts.items[i].key, key) == 0)
            return &run->facts.items[i];
    return NULL;
}

bool ipro_runs_differ_in(const struct ipro_run *one, const struct ipro_run *other, const char *key)
{
    const struct ipro_metadata *left = ipro_run_fact(one, key), *right = ipro_run_fact(other, key);
    return (left ? left->text : NULL) != (right ? right->text : NULL);
}

double ipro_run_number(const struct ipro_run *run, const char *key)
{
    const struct ipro_metadata *fact = ipro_run_fact(run, key);
    return fact ? fact->number : NAN;
}

int ipro_refuse_key(const struct ipro_run *example, const char *key, struct ipro_error *error)
{
    struct ipro_guess guess = {.typed = key};
    for (size_t i = 0; i < example->facts.count; i++)
        ipro_guess_consider(&guess, example->facts.items[i].key);
    int result = ipro_refuse(error, "--view runs lists what varies; ipro run --meta KEY=VALUE records a key",
                             "no run has the metadata '%s'; %s is one without it", key, example->file);
    if (guess.best)
        ipro_error_advise(error, "did you mean '%s'? --view runs lists what varies", guess.best);
    return result;
}

static int need_key(const struct ipro_ensemble *ensemble, const char *key, struct ipro_error *error)
{
    for (size_t i = 0; i < ensemble->runs.count; i++)
        if (ipro_run_fact(&ensemble->runs.items[i], key))
            return 0;
    return ipro_refuse_key(ensemble->runs.items, key, error);
}

static int refuse_text(const struct ipro_run *run, const struct ipro_metadata *fact, struct ipro_error *error)
{
    return ipro_refuse(error, "choose another key, or leave the run out with --where",
                       "in %s, '%s' is '%.200s', which is no number", run->file, fact->key, fact->text);
}

int ipro_need_number(const struct ipro_ensemble *ensemble, const struct ipro_run *run, const char *key, double *number,
                     struct ipro_error *error)
{
    const struct ipro_metadata *fact = ipro_run_fact(run, key);
    *number = fact ? fact->number : NAN;
    if (fact)
        return isnan(fact->number) ? refuse_text(run, fact, error) : 0;
    int result = need_key(ensemble, key, error);
    return result != 0 ? result
                       : ipro_refuse(error, "record it with ipro run --meta, or leave the run out with --where",
                                     "%s has no metadata '%s'", run->file, key);
}

int ipro_condition_parse(struct ipro_condition *condition, const char *text, struct ipro_error *error)
{
    static const char *const signs[] = {"==", "!=", "<=", ">=", "=~", "=", "<", ">", "~"};
    static const char remedy[] = "write it as size=100, 'size>=100', variant=a,b or 'compiler~gcc'";
    size_t length = strcspn(text, "=!<>~"), sign = 0;
    while (sign < IPRO_COUNT_OF(signs) && !ipro_starts_with(text + length, signs[sign]))
        sign++;
    const char *value = text + length + (sign < IPRO_COUNT_OF(signs) ? strlen(signs[sign]) : 0);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    *condition =
        (struct ipro_condition){.key = ipro_format("%.*s", (int)length, text), .value = value + strspn(value, " ")};
    if (length == 0 || sign == IPRO_COUNT_OF(signs))
        return ipro_refuse(error, remedy, "the condition '%s' needs a key, a sign and a value", text);
    condition->sign = strchr(signs[sign], '~') ? "~" : sign == 0 ? "=" : signs[sign];
    if (strchr("<>", *condition->sign) && isnan(ipro_number_in(condition->value)))
        return ipro_refuse(error, "give each condition an option of its own",
                           "in the condition '%s', '%s' is no number", text, condition->value);
    condition->is_expression =
        *condition->sign == '~' && regcomp(&condition->expression, condition->value, REG_EXTENDED | REG_NOSUB) == 0;
    return 0;
}

void ipro_condition_free(struct ipro_condition *condition)
{
    if (condition->is_expression)
        regfree(&condition->expression);
    free(condition->key);
}

/* Versions 2.1 and 2.10 differ, but 1e6 finds 1000000. */
static bool equals(const struct ipro_metadata *fact, const char *value)
{
    return strcmp(fact->text, value) == 0 || (!strstr(fact->key, "version") && fact->number == ipro_number_in(value));
}

static bool is_among(const struct ipro_metadata *fact, const char *values)
{
    bool is_found = equals(fact, values);
    char *copy = ipro_format("%s", values), *rest = copy;
    while (!is_found && rest)
        is_found = equals(fact, strsep(&rest, ","));
    free(copy);
    return is_found;
}

int ipro_condition_test(struct ipro_condition *condition, const struct ipro_run *run, struct ipro_error *error)
{
    const struct ipro_metadata *fact = ipro_run_fact(run, condition->key);
    const char *sign = condition->sign;
    condition->has_met_key |= fact != NULL;
    if (!fact)
        return *sign == '!';
    if (*sign == '=' || *sign == '!')
        return is_among(fact, condition->value) == (*sign == '=');
    if (*sign == '~')
        return strstr(fact->text, condition->value) ||
               (condition->is_expression && regexec(&condition->expression, fact->text, 0, NULL, 0) == 0);
    if (isnan(fact->number))
        return refuse_text(run, fact, error);
    int order = IPRO_COMPARE(fact->number, ipro_number_in(condition->value));
    return order == (*sign == '<' ? -1 : 1) || (order == 0 && sign[1] == '=');
}

/* Numbers, then texts, then what is absent. */
static int compare_facts(const struct ipro_metadata *left, const struct ipro_metadata *right)
{
    if (!left || !right)
        return !left - !right;
    int order = isnan(left->number) || isnan(right->number) ? !!isnan(left->number) - !!isnan(right->number)
                                                            : IPRO_COMPARE(left->number, right->number);
    return order ? order : strverscmp(left->text, right->text);
}

struct grouping {
    const struct ipro_metadata **facts; /* for each run, one for each key */
    size_t keys;
};

static int compare_values(const struct grouping *grouping, uint32_t left, uint32_t right)
{
    int order = 0;
    for (size_t key = 0; key < grouping->keys && order == 0; key++)
        order =
            compare_facts(grouping->facts[left * grouping->keys + key], grouping->facts[right * grouping->keys + key]);
    return order;
}

static int by_values(const void *left_run, const void *right_run, void *grouping)
{
    uint32_t left = *(const uint32_t *)left_run, right = *(const uint32_t *)right_run;
    int order = compare_values(grouping, left, right);
    return order ? order : IPRO_COMPARE(left, right);
}

static const char *label_of(struct ipro_ensemble *ensemble, const struct grouping *grouping, uint32_t run)
{
    char *label = NULL;
    for (size_t key = 0; key < grouping->keys; key++) {
        const struct ipro_metadata *fact = grouping->facts[run * grouping->keys + key];
        ipro_append(&label, ", ", "%s", fact ? fact->text : "(none)");
    }
    return ipro_intern_owned(&ensemble->strings, label);
}

int ipro_ensemble_group(struct ipro_ensemble *ensemble, const char *const *keys, size_t count, struct ipro_error *error)
{
    ensemble->group_keys.count = ensemble->groups.count = 0;
    for (size_t key = 0; key < count; key++) {
        if (need_key(ensemble, keys[key], error) != 0)
            return -EINVAL;
        IPRO_PUSH(ensemble->group_keys, ipro_intern(&ensemble->strings, bare_key(keys[key])));
    }
    struct grouping grouping = {ipro_alloc(ensemble->runs.count * count, sizeof(void *)), count};
    uint32_t *order = ipro_alloc(ensemble->runs.count, sizeof *order);
    for (uint32_t run = 0; run < ensemble->runs.count; run++) {
        order[run] = run;
        for (size_t key = 0; key < count; key++)
            grouping.facts[run * count + key] = ipro_run_fact(&ensemble->runs.items[run], keys[key]);
    }
    ipro_sort(order, ensemble->runs.count, sizeof *order, by_values, &grouping);
    for (size_t i = 0; i < ensemble->runs.count; i++) {
        if (i == 0 || compare_values(&grouping, order[i - 1], order[i]) != 0)
            IPRO_PUSH(ensemble->groups, {label_of(ensemble, &grouping, order[i]), order[i], 0});
        ensemble->runs.items[order[i]].group = (uint32_t)ensemble->groups.count - 1;
        ensemble->groups.items[ensemble->groups.count - 1].runs++;
    }
    free(order);
    free(grouping.facts);
    return 0;
}
