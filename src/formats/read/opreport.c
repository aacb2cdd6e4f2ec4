/* SPDX-License-Identifier: MIT */
/* The text of OProfile's opreport, by symbol or by image. Of a call graph or of details, only the symbols are taken. */
#include "base/text.h"
#include "formats/read/cells.h"
#include "formats/read/readers.h"

#include <math.h>
#include <string.h>

enum column { SAMPLES, PERCENT, PLACE, IMAGE, APPLICATION, SYMBOL, UNUSED };
enum { MOST_COLUMNS = 2048 };

struct event {
    ipro_id metric;
    double period;
    const char *mask;
};

struct reader {
    struct ipro_input *input;
    IPRO_VECTOR(struct event) events;
    IPRO_VECTOR(enum column) columns;
    size_t sample_columns, first_column_end;
    bool is_by_image;
    ipro_id samples;
    double percent;
};

static bool is_heading(char *line)
{
    line = ipro_skip_blanks(line);
    return ipro_after(line, "samples|") || ((ipro_after(line, "samples ") || ipro_after(line, "vma ")) &&
                                            strchr(line, '%') && strstr(line, "symbol name"));
}

bool ipro_opreport_sniff(const struct ipro_input *input)
{
    struct ipro_input head = ipro_input_head(input);
    char *line;
    while ((line = ipro_input_line(&head, NULL)) && !is_heading(line))
        ;
    bool is_found = line;
    free(head.bytes.start);
    return is_found;
}

static void read_heading(struct reader *reader, char *line)
{
    static const struct {
        const char *title;
        enum column column;
    } titles[] = {{"samples", SAMPLES},
                  {"%", PERCENT},
                  {"linenr info", PLACE},
                  {"image name", IMAGE},
                  {"app name", APPLICATION},
                  {"symbol name", SYMBOL},
                  {"cum. samples", UNUSED},
                  {"cum. %", UNUSED},
                  {"vma", UNUSED}};
    reader->is_by_image = strchr(line, '|');
    reader->first_column_end = strcspn(line, "|");
    for (char *at = line; *(at += strspn(at, " \t|")) && reader->columns.count < MOST_COLUMNS;) {
        size_t i = 0;
        while (i < IPRO_COUNT_OF(titles) && !ipro_after(at, titles[i].title))
            i++;
        enum column column = i < IPRO_COUNT_OF(titles) ? titles[i].column : UNUSED;
        at += i < IPRO_COUNT_OF(titles) ? strlen(titles[i].title) : strcspn(at, " \t|");
        reader->sample_columns += column == SAMPLES;
        IPRO_PUSH(reader->columns, column);
    }
    if (reader->is_by_image)
        IPRO_PUSH(reader->columns, SYMBOL);
}

/* "Counted NAME events (...) with a unit mask of 0x00 (...) count 100000" */
static void read_event(struct reader *reader, char *name)
{
    const char *count = strrchr(name, ' ');
    double period;
    if (!count || !ipro_parse_real(count, &period) || reader->events.count == IPRO_MAX_INPUT_METRICS)
        return;
    struct ipro_profile *profile = reader->input->profile;
    const char *mask = strstr(name, " 0x");
    mask = mask ? ipro_intern_format(&profile->strings, "%.*s", (int)strcspn(mask + 1, " "), mask + 1) : "";
    *strchr(name, ' ') = '\0';
    ipro_id known = ipro_profile_find_metric(profile, name);
    bool has_other_mask = false;
    for (size_t i = 0; i < reader->events.count; i++)
        has_other_mask |= reader->events.items[i].metric == known && strcmp(reader->events.items[i].mask, mask) != 0;
    const char *full_name = has_other_mask ? ipro_intern_format(&profile->strings, "%s:%s", name, mask) : name;
    IPRO_PUSH(reader->events, {ipro_profile_add_metric(profile, full_name, "count"), period, mask});
}

/* One in brackets has blanks, and so has "anon (tgid:1 range:0x1-0x2)". */
static char *take_cell(char **text)
{
    char *start = ipro_skip_blanks(*text), *end = *start == '(' ? strchrnul(start, ')') : start;
    end += strcspn(end, " \t");
    if (ipro_after(end, " (tgid:"))
        end = strchrnul(strchrnul(end, ')'), ' ');
    *text = end + (*end != '\0');
    *end = '\0';
    return start;
}

/* The columns are those of events if there are as many, and otherwise those of processors or threads. */
static void add_samples(struct reader *reader, ipro_id stack, size_t column, double count)
{
    struct ipro_profile *profile = reader->input->profile;
    size_t event = reader->events.count == reader->sample_columns ? column : 0;
    if (event == 0 || reader->events.items[event].metric == reader->events.items->metric)
        ipro_add_value(profile, stack, ipro_only_process(profile), reader->samples, count);
    if (event < reader->events.count && reader->events.items[event].metric != reader->samples)
        ipro_add_value(profile, stack, ipro_only_process(profile), reader->events.items[event].metric,
                       count * reader->events.items[event].period);
}

static bool read_row(struct reader *reader, char *at)
{
    struct ipro_profile *profile = reader->input->profile;
    char *cells[UNUSED + 1] = {0};
    double counts[MOST_COLUMNS], percent = 0;
    size_t count = 0;
    for (size_t i = 0; i < reader->columns.count; i++) {
        enum column column = reader->columns.items[i];
        cells[column] = column == SYMBOL ? ipro_skip_blanks(at) : take_cell(&at);
        if (!*cells[column] || (column == SAMPLES && !ipro_cell_number(cells[column], true, &counts[count++])) ||
            (column == PERCENT && count == 1 && !ipro_cell_number(cells[column], false, &percent)))
            return false;
    }
    char *colon = cells[PLACE] ? strrchr(cells[PLACE], ':') : NULL;
    if (colon)
        *colon = '\0';
    const char *module = reader->is_by_image ? cells[SYMBOL] : cells[IMAGE] ? cells[IMAGE] : cells[APPLICATION];
    ipro_id function =
        ipro_add_function(profile, cells[SYMBOL] ? cells[SYMBOL] : "[unknown]", module, colon ? cells[PLACE] : NULL);
    ipro_id stack = IPRO_SET_ADD(profile->stacks, 0,
                                 ipro_add_frame(profile, function, profile->functions.items[function].file,
                                                colon ? strtol(colon + 1, NULL, 10) : 0));
    for (size_t i = 0; i < count; i++)
        add_samples(reader, stack, i, counts[i]);
    reader->percent += percent;
    return true;
}

/* An image's libraries are indented by a tab, which may have become blanks. */
static bool is_detail(const struct reader *reader, const char *line)
{
    size_t indent = strspn(line, " ");
    return line[indent] == '-' || *line == '\t' ||
           (indent > 0 && (!reader->is_by_image || ipro_ends_with(line, "|") ||
                           indent + strcspn(line + indent, " ") > reader->first_column_end));
}

int ipro_opreport_read(struct ipro_input *input)
{
    struct reader reader = {.input = input,
                            .samples = ipro_profile_add_metric(input->profile, IPRO_METRIC_SAMPLES, "count")};
    for (char *line; (line = ipro_input_line(input, NULL));) {

        if (reader.columns.count > 0 && !is_detail(&reader, line) && !read_row(&reader, line))
            ipro_input_skip(input);
        else if (reader.columns.count == 0 && ipro_after(line, "Counted "))
            read_event(&reader, line + strlen("Counted "));
        else if (reader.columns.count == 0 && ipro_after(line, "CPU: "))
            ipro_profile_set_text(input->profile, "processor", line + strlen("CPU: "));
        else if (reader.columns.count == 0 && is_heading(line))
            read_heading(&reader, line);
    }
    if (reader.percent < 99.9)
        ipro_profile_note(input->profile, IPRO_TOPIC_SKIPPED,
                          "The rows of %s hold %.1f%% of the samples; it is cut, or opreport had a threshold.",
                          input->path, reader.percent);
    if (reader.percent > 101)
        ipro_profile_note(input->profile, IPRO_TOPIC_SKIPPED,
                          "The rows of %s hold %.1f%% of the samples, so it is several reports, added up.", input->path,
                          reader.percent);
    free(reader.events.items);
    free(reader.columns.items);
    return 0;
}
