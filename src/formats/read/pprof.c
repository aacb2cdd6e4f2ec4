/* SPDX-License-Identifier: MIT */
/* pprof's profile.proto. Its parts come in any order, so each kind is read in a pass of its own. */
#include "formats/read/mapped_code.h"
#include "formats/read/readers.h"

#include <string.h>

enum { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5, MOST_FIELDS = 16 };
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DURATION = 10, DEFAULT_TYPE = 14 };

struct span {
    const uint8_t *at, *end;
};

struct field {
    uint64_t number, value;
    struct span bytes; /* `at` is NULL unless it is delimited */
};

struct known {
    uint64_t id;          /* key */
    const char *texts[2]; /* a function's name and file; a mapping's path */
    size_t first_frame, frame_count;
    ipro_id address; /* of a location without lines */
};

struct reader {
    struct ipro_input *input;
    const char *problem;
    IPRO_VECTOR(const char *) strings;
    IPRO_VECTOR(double) divisors;
    IPRO_SET(struct known) mappings, functions, locations;
    struct ipro_mapped_code code;
    IPRO_VECTOR(uint64_t) lists[2]; /* a sample's locations and values */
};

static bool take_varint(struct span *span, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && span->at < span->end; shift += 7) {
        *value |= (uint64_t)(*span->at & 0x7f) << shift;
        if (!(*span->at++ & 0x80))
            return true;
    }
    return false;
}

/* False at the end, and for a damaged one, which leaves the span as it was. */
static bool take_field(struct span *span, struct field *field)
{
    struct span rest = *span;
    uint64_t key;
    *field = (struct field){0};
    if (!take_varint(&rest, &key) || (field->number = key >> 3) == 0)
        return false;
    uint64_t wire = key & 7, size = wire == FIXED_64 ? 8 : wire == FIXED_32 ? 4 : 0;
    if ((size == 0 &&
         ((wire != VARINT && wire != DELIMITED) || !take_varint(&rest, wire == VARINT ? &field->value : &size))) ||
        size > (uint64_t)(rest.end - rest.at))
        return false;
    if (wire == DELIMITED)
        field->bytes = (struct span){rest.at, rest.at + size};
    span->at = rest.at + size;
    return true;
}

static struct span whole(const struct ipro_input *input)
{
    return (struct span){(const uint8_t *)input->bytes.start, (const uint8_t *)input->bytes.start + input->bytes.size};
}

/* It has no magic. A sample type is two small numbers, and only a few fields can come before the first. */
bool ipro_pprof_sniff(const struct ipro_input *input)
{
    struct field field;
    for (struct span rest = whole(input); take_field(&rest, &field) && field.number < MOST_FIELDS;)
        if (field.number == SAMPLE_TYPE)
            return field.bytes.at && field.bytes.end - field.bytes.at <= 12 && field.bytes.end > field.bytes.at &&
                   *field.bytes.at == 8;
    return false;
}

static void read_numbers(struct reader *reader, struct span message, uint64_t *numbers)
{
    struct field field;
    memset(numbers, 0, MOST_FIELDS * sizeof *numbers);
    while (take_field(&message, &field))
        numbers[field.number < MOST_FIELDS ? field.number : 0] = field.value;
    if (message.at != message.end)
        reader->problem = "a field is damaged";
}

static const char *string(struct reader *reader, uint64_t index)
{
    if (index < reader->strings.count)
        return reader->strings.items[index];
    reader->problem = "a text is not in the table of strings";
    return "";
}

static void read_string(struct reader *reader, struct span text)
{
    IPRO_PUSH(reader->strings, ipro_intern_format(&reader->input->profile->strings, "%.*s",
                                                  (int)((text.end - text.at) & INT32_MAX), (const char *)text.at));
}

static void read_sample_type(struct reader *reader, struct span message)
{
    uint64_t numbers[MOST_FIELDS];
    read_numbers(reader, message, numbers);
    struct ipro_unit unit = ipro_unit_named(string(reader, numbers[2]));
    IPRO_PUSH(reader->divisors, unit.divisor);
    if (reader->divisors.count > IPRO_MAX_INPUT_METRICS ||
        ipro_profile_add_metric(reader->input->profile, string(reader, numbers[1]), unit.name) !=
            reader->divisors.count)
        reader->problem = "two sample types have one name, or there are over 1024";
}

static void read_mapping(struct reader *reader, struct span message)
{
    uint64_t numbers[MOST_FIELDS];
    read_numbers(reader, message, numbers);
    IPRO_SET_ADD(reader->mappings, .id = numbers[1], .texts = {string(reader, numbers[5])});
    IPRO_PUSH(reader->code.mappings,
              {numbers[2], numbers[3], numbers[4], string(reader, numbers[5]), string(reader, numbers[6])});
}

static void read_function(struct reader *reader, struct span message)
{
    uint64_t numbers[MOST_FIELDS];
    read_numbers(reader, message, numbers);
    IPRO_SET_ADD(reader->functions, .id = numbers[1],
                 .texts = {string(reader, numbers[numbers[2] ? 2 : 3]), string(reader, numbers[4])});
}

/* Its lines run from the innermost inlined function outwards. */
static void read_location(struct reader *reader, struct span message)
{
    struct ipro_profile *profile = reader->input->profile;
    uint64_t numbers[MOST_FIELDS], line[MOST_FIELDS];
    struct field field;
    read_numbers(reader, message, numbers);
    struct known location = {.id = numbers[1], .first_frame = reader->code.frames.count};
    const char *module = reader->mappings.items[IPRO_SET_FIND(reader->mappings, .id = numbers[2])].texts[0];
    while (take_field(&message, &field)) {
        if (field.number != 4 || !field.bytes.at)
            continue;
        read_numbers(reader, field.bytes, line);
        const struct known *named = &reader->functions.items[IPRO_SET_FIND(reader->functions, .id = line[1])];
        if (!named->texts[0]) {
            reader->problem = "a location names no function";
            return;
        }
        ipro_id function = ipro_add_function(profile, named->texts[0], module, named->texts[1]);
        IPRO_PUSH(reader->code.frames,
                  ipro_add_frame(profile, function, profile->functions.items[function].file, (int64_t)line[2]));
        location.frame_count++;
    }
    location.address = location.frame_count ? 0 : IPRO_SET_ADD(reader->code.addresses, .address = numbers[3]);
    ipro_set_add(&reader->locations.set, &location);
}

static ipro_id stack_of_sample(struct reader *reader)
{
    struct ipro_profile *profile = reader->input->profile;
    ipro_id stack = 0;
    for (size_t i = reader->lists[0].count, depth = 0; i-- > 0 && !reader->problem;) {
        ipro_id id = ipro_set_find(&reader->locations.set, &reader->lists[0].items[i]);
        const struct known *location = &reader->locations.items[id];
        if (!id || (depth += location->frame_count + 1) > 2 * (size_t)IPRO_MAX_INPUT_DEPTH)
            reader->problem = id ? "a stack is past the limit of 65536 frames" : "a sample names no location";
        stack = ipro_mapped_code_extend(&reader->code, profile, stack, location->address);
        for (size_t frame = location->frame_count; frame-- > 0;)
            stack = IPRO_SET_ADD(profile->stacks, stack, reader->code.frames.items[location->first_frame + frame]);
    }
    return stack;
}

static void read_sample(struct reader *reader, struct span message)
{
    struct ipro_profile *profile = reader->input->profile;
    struct field field;
    reader->lists[0].count = reader->lists[1].count = 0;
    while (take_field(&message, &field))
        for (bool is_plain = !field.bytes.at;
             field.number <= 2 && (is_plain || take_varint(&field.bytes, &field.value)); is_plain = false)
            IPRO_PUSH(reader->lists[field.number - 1], field.value);
    if (message.at != message.end || reader->lists[1].count != reader->divisors.count)
        reader->problem = "a sample lacks a value for each sample type";
    ipro_id stack = stack_of_sample(reader);
    for (size_t i = 0; i < reader->divisors.count && !reader->problem; i++)
        if (reader->lists[1].items[i] != 0)
            ipro_add_value(profile, stack, ipro_only_process(profile), (ipro_id)i + 1,
                           (double)(int64_t)reader->lists[1].items[i] / reader->divisors.items[i]);
}

static int read_all(struct reader *reader, uint64_t number, void (*read)(struct reader *, struct span))
{
    struct span rest = whole(reader->input);
    const uint8_t *start = rest.at;
    for (struct field field; !reader->problem && (start = rest.at, take_field(&rest, &field));)
        if (field.number == number && field.bytes.at)
            read(reader, field.bytes);
    if (!reader->problem && rest.at == rest.end)
        return 0;
    return ipro_bad_byte(reader->input, (size_t)(start - whole(reader->input).at), "%s",
                         reader->problem ? reader->problem : "a field is cut short");
}

static void finish(struct reader *reader)
{
    struct ipro_profile *profile = reader->input->profile;
    uint64_t numbers[MOST_FIELDS];
    read_numbers(reader, whole(reader->input), numbers);
    ipro_id named =
        numbers[DEFAULT_TYPE] ? ipro_profile_find_metric(profile, string(reader, numbers[DEFAULT_TYPE])) : 0;
    ipro_make_main_metric(profile, named ? named : (ipro_id)reader->divisors.count);
    if (numbers[DURATION] > 0)
        ipro_profile_set_number(profile, "wall_time", (double)numbers[DURATION] / 1e9);
}

int ipro_pprof_read(struct ipro_input *input)
{
    struct reader reader = {.input = input};
    IPRO_SET_INIT(reader.mappings, id);
    IPRO_SET_INIT(reader.functions, id);
    IPRO_SET_INIT(reader.locations, id);
    ipro_mapped_code_init(&reader.code);
    int result = read_all(&reader, STRING, read_string);
    if (result == 0 && (result = read_all(&reader, SAMPLE_TYPE, read_sample_type)) == 0 &&
        (result = read_all(&reader, MAPPING, read_mapping)) == 0 &&
        (result = read_all(&reader, FUNCTION, read_function)) == 0 &&
        (result = read_all(&reader, LOCATION, read_location)) == 0) {
        ipro_mapped_code_name(&reader.code, input);
        if ((result = read_all(&reader, SAMPLE, read_sample)) == 0)
            finish(&reader);
    }
    ipro_mapped_code_free(&reader.code);
    ipro_set_free(&reader.mappings.set);
    ipro_set_free(&reader.functions.set);
    ipro_set_free(&reader.locations.set);
    free(reader.strings.items);
    free(reader.divisors.items);
    free(reader.lists[0].items);
    free(reader.lists[1].items);
    return result;
}
