/* SPDX-License-Identifier: MIT */
/* The CPU profile of gperftools: words of the program's size and byte order, and then its map as text. */
#include "formats/read/mapped_code.h"
#include "formats/read/readers.h"

#include <string.h>

enum { HEADER_WORDS = 5, VERSION_AT = 2, PERIOD_AT = 3, JAVA = 1 };

struct words {
    const struct ipro_input *input;
    size_t bytes; /* of one; 0 if the file is none of these */
    bool is_big_endian;
    size_t count;
};

static uint64_t word(const struct words *words, size_t index)
{
    return ipro_word_at(words->input->bytes.start + index * words->bytes, words->bytes, words->is_big_endian);
}

static struct words words_of(const struct ipro_input *input)
{
    for (size_t form = 0; form < 4; form++) {
        struct words words = {input, form < 2 ? 8 : 4, form % 2, input->bytes.size / (form < 2 ? 8 : 4)};
        if (words.count > VERSION_AT && word(&words, 0) == 0 && word(&words, 1) == 3 &&
            word(&words, VERSION_AT) <= JAVA)
            return words;
    }
    return (struct words){0};
}

bool ipro_gperftools_sniff(const struct ipro_input *input)
{
    return words_of(input).bytes > 0;
}

/* Gives the place of the end marker. */
static int check_records(const struct words *words, size_t *end)
{
    for (*end = HEADER_WORDS; *end + 3 <= words->count; *end += 2 + word(words, *end + 1)) {
        if (word(words, *end) == 0 && word(words, *end + 1) == 1 && word(words, *end + 2) == 0)
            return 0;
        if (word(words, *end + 1) > words->count - *end - 2)
            break;
        if (word(words, *end + 1) > IPRO_MAX_INPUT_DEPTH)
            return ipro_too_much(words->input, "frames in a stack", IPRO_MAX_INPUT_DEPTH);
    }
    return ipro_bad_byte(words->input, words->input->bytes.size, "the samples end without their end marker");
}

/* "400000-401000 r-xp 00000000 08:01 1234 /path" */
static void read_mapping(struct ipro_mapped_code *code, char *at)
{
    struct ipro_code_mapping mapping = {0};
    at = ipro_skip_blanks(at);
    if (!ipro_scan_hex(&at, &mapping.start) || *at++ != '-' || !ipro_scan_hex(&at, &mapping.end) || strlen(at) < 6 ||
        at[3] != 'x')
        return;
    at += 6;
    if (!ipro_scan_hex(&at, &mapping.offset))
        return;
    for (int field = 0; field < 2; field++)
        at = strchrnul(ipro_skip_blanks(at), ' ');
    mapping.path = ipro_skip_blanks(at);
    IPRO_PUSH(code->mappings, mapping);
}

/* " 0x0006 com.example.f (source.java:6)" */
static void read_java_name(struct ipro_mapped_code *code, struct ipro_profile *profile, char *at)
{
    uint64_t key;
    if (!(at = ipro_after(ipro_skip_blanks(at), "0x")) || !ipro_scan_hex(&at, &key))
        return;
    char *name = ipro_skip_blanks(at), *place = strstr(name, " (");
    if (place)
        *place = '\0';
    IPRO_SET_ADD(code->addresses, key, code->frames.count, 1);
    IPRO_PUSH(code->frames, ipro_add_frame(profile, ipro_add_function(profile, name, NULL, NULL), 0, 0));
}

/* Every address but the first is one to return to. The second may repeat the first, from the signal's frame. */
static ipro_id visit_record(const struct words *words, size_t record, struct ipro_mapped_code *code,
                            struct ipro_profile *profile)
{
    bool is_java = word(words, VERSION_AT) == JAVA;
    ipro_id stack = 0;
    for (size_t depth = word(words, record + 1); depth-- > 0;) {
        uint64_t address = word(words, record + 2 + depth);
        if (depth == 1 && !is_java && address == word(words, record + 2))
            continue;
        ipro_id id = IPRO_SET_ADD(code->addresses, .address = address - (depth > 0 && !is_java));
        stack = profile ? ipro_mapped_code_extend(code, profile, stack, id) : 0;
    }
    return stack;
}

int ipro_gperftools_read(struct ipro_input *input)
{
    struct ipro_profile *profile = input->profile;
    struct words words = words_of(input);
    struct ipro_mapped_code code;
    size_t end;
    int result = check_records(&words, &end);
    if (result != 0)
        return result;
    ipro_mapped_code_init(&code);
    input->position = (end + 3) * words.bytes;
    for (char *line; (line = ipro_input_line(input, NULL));) {
        if (word(&words, VERSION_AT) == JAVA)
            read_java_name(&code, profile, line);
        else
            read_mapping(&code, line);
    }
    for (size_t record = HEADER_WORDS; record < end; record += 2 + word(&words, record + 1))
        visit_record(&words, record, &code, NULL);
    ipro_mapped_code_name(&code, input);
    ipro_id time = ipro_profile_add_metric(profile, IPRO_METRIC_CPU_TIME, "s"),
            samples = ipro_profile_add_metric(profile, IPRO_METRIC_SAMPLES, "count");
    for (size_t record = HEADER_WORDS; record < end; record += 2 + word(&words, record + 1)) {
        ipro_id stack = visit_record(&words, record, &code, profile);
        double count = (double)word(&words, record);
        ipro_add_value(profile, stack, ipro_only_process(profile), time, count * (double)word(&words, PERIOD_AT) / 1e6);
        ipro_add_value(profile, stack, ipro_only_process(profile), samples, count);
    }
    ipro_mapped_code_free(&code);
    return 0;
}
