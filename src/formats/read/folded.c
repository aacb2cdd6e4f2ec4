/* SPDX-License-Identifier: MIT */
/* "main;solve;dot 42". */
#include "formats/read/readers.h"

#include <string.h>

static bool is_comment(const char *line)
{
    return line[0] == '#' && (line[1] == ' ' || !strchr(line, ';'));
}

/* Where the stack ends, or NULL if the line is none. */
static char *split_count(char *line, size_t length, double *count)
{
    char *end = line + length;
    while (end > line && end[-1] != ' ' && end[-1] != '\t')
        end--;
    char *comma = strchr(end, ',');
    if (comma && strlen(comma + 1) != 3) /* with three digits it could as well part thousands */
        *comma = '.';
    if (end == line || !ipro_parse_real(end, count))
        return NULL;
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return end > line ? end : NULL;
}

/* With no stack to go by, words and a number are prose or a table, unless they look like a function's. */
static bool is_lone_name(const char *line, const char *end)
{
    return line + strcspn(line, " \t") >= end || strpbrk(line, "(<[") || strstr(line, "::");
}

bool ipro_folded_sniff(const struct ipro_input *input)
{
    struct ipro_input head = ipro_input_head(input);
    size_t stacks = 0, deep_stacks = 0, others = 0, phrases = 0, length;
    double count;
    for (char *line; (line = ipro_input_line(&head, &length));) {
        const char *end = is_comment(line) ? NULL : split_count(line, length, &count);
        bool is_stack = end;
        phrases += is_stack && !is_lone_name(line, end);
        stacks += is_stack;
        deep_stacks += is_stack && strchr(line, ';');
        others += !is_stack && !is_comment(line);
    }
    free(head.bytes.start);
    return deep_stacks > 0 ? stacks >= others : others == 0 && 2 * phrases < stacks;
}

struct step {
    size_t end; /* of its name in the line */
    ipro_id stack;
};

struct reader {
    struct ipro_input *input;
    struct ipro_text_ids frames;
    const char *last_line;
    IPRO_VECTOR(struct step) steps;
};

/* Lines are mostly sorted, so one starts as the one before. */
static int read_stack(struct reader *reader, char *line, const char *end, ipro_id *stack)
{
    struct ipro_profile *profile = reader->input->profile;
    size_t same = 0, known = reader->steps.count ? reader->steps.items[reader->steps.count - 1].end : 0;
    size_t most = known < (size_t)(end - line) ? known : (size_t)(end - line);
    while (same + 8 <= most && memcmp(line + same, reader->last_line + same, 8) == 0)
        same += 8;
    while (same < most && line[same] == reader->last_line[same])
        same++;
    while (reader->steps.count > 0 && reader->steps.items[reader->steps.count - 1].end >= same)
        reader->steps.count--;
    reader->last_line = line;
    struct step step = reader->steps.count ? reader->steps.items[reader->steps.count - 1] : (struct step){0};
    for (char *name = line + (step.stack ? step.end + 1 : 0); name <= end; name = line + step.end + 1) {
        const char *semicolon = memchr(name, ';', (size_t)(end - name));
        size_t length = (size_t)((semicolon ? semicolon : end) - name);
        ipro_id *frame = ipro_text_id(&reader->frames, name, length);
        if (!*frame) {
            char after = name[length];
            name[length] = '\0';
            *frame = ipro_add_frame(profile, ipro_add_function(profile, name, NULL, NULL), 0, 0);
            name[length] = after;
        }
        step = (struct step){(size_t)(name - line) + length, IPRO_SET_ADD(profile->stacks, step.stack, *frame)};
        IPRO_PUSH(reader->steps, step);
        if (reader->steps.count > IPRO_MAX_INPUT_DEPTH)
            return ipro_too_much(reader->input, "frames in a stack", IPRO_MAX_INPUT_DEPTH);
    }
    *stack = step.stack;
    return 0;
}

static bool ends_in_number(const char *line, const char *end)
{
    const char *at = end;
    while (at > line && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return at < end && at > line && at[-1] == ' ';
}

int ipro_folded_read(struct ipro_input *input)
{
    struct ipro_profile *profile = input->profile;
    struct reader reader = {.input = input, .last_line = ""};
    ipro_id metric = ipro_profile_add_metric(profile, "count", "count"), process = ipro_only_process(profile);
    int result = 0;
    size_t length, pairs = 0;
    for (char *line; result == 0 && (line = ipro_input_line(input, &length));) {
        double count;
        const char *end = is_comment(line) ? NULL : split_count(line, length, &count);
        ipro_id stack = 0;
        if (end && (result = read_stack(&reader, line, end, &stack)) == 0)
            ipro_add_value(profile, stack, process, metric, count);
        if (!end && !is_comment(line))
            ipro_input_skip(input);
        pairs += end && ends_in_number(line, end);
    }
    if (pairs > 1 && pairs == profile->values.count)
        ipro_profile_note(profile, IPRO_TOPIC_SKIPPED,
                          "Each line of %s has two counts, as in a difference; only the second is read.", input->path);
    free(reader.frames.slots);
    free(reader.steps.items);
    return result;
}
