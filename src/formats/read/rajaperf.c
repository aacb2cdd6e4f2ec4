/* SPDX-License-Identifier: MIT */
/* RAJAPerf's reports. Each kernel is a root, with a child for each variant and tuning. */
#include "formats/read/cells.h"
#include "formats/read/readers.h"

#include "base/text.h"

#include <string.h>

static const struct report {
    const char *title;
    const char *metric; /* NULL where each column is one */
    const char *unit;
    const char *combine;
} reports[] = {
    {"Mean Runtime Report", "time", "s", "mean"}, {"Min Runtime Report", "time", "s", "min"},
    {"Max Runtime Report", "time", "s", "max"},   {"Speedup Report", "speedup", "ratio", "mean"},
    {"FOM Report", "slowdown", "ratio", "mean"},  {"Kernels run ", NULL, NULL, "mean"},
};

struct reader {
    struct ipro_input *input;
    const struct report *report;
    char separator;
    ipro_cells headings, tunings, row;
    ipro_tallies tallies;
    size_t kernels;
};

static const struct report *report_of(const struct ipro_input *input)
{
    for (size_t i = 0; i < IPRO_COUNT_OF(reports); i++)
        if (ipro_input_head_has(input, reports[i].title))
            return &reports[i];
    return NULL;
}

bool ipro_rajaperf_sniff(const struct ipro_input *input)
{
    return report_of(input);
}

static bool is_heading(const char *cell)
{
    return !strcasecmp(cell, "Kernel") || !strcasecmp(cell, "Kernels") || !strcasecmp(cell, "Variant") ||
           !strcasecmp(cell, "Tuning");
}

static ipro_id add_variant(struct ipro_profile *profile, ipro_id kernel, const char *variant, const char *tuning)
{
    return ipro_add_child(profile, kernel,
                          tuning ? ipro_intern_format(&profile->strings, "%s-%s", variant, tuning) : variant);
}

/* 0 if there is none. */
static size_t column_of(const struct reader *reader, const char *heading)
{
    for (size_t i = 1; i < reader->headings.count && i < reader->row.count; i++)
        if (strcasecmp(reader->headings.items[i], heading) == 0)
            return i;
    return 0;
}

static int read_cell(struct reader *reader, size_t column, ipro_id stack)
{
    struct ipro_profile *profile = reader->input->profile;
    const struct report *report = reader->report;
    const char *heading = reader->headings.items[column], *cell = reader->row.items[column];
    bool is_whole = !report->metric && !ipro_starts_with(heading, "Mean");
    double number;
    if (!*heading || !*cell || strcasecmp(cell, "Not run") == 0)
        return 0;
    if (!ipro_cell_number(cell, is_whole, &number)) {
        if (strcmp(cell, "FAILED") == 0)
            ipro_profile_note(profile, IPRO_TOPIC_SKIPPED, "A checksum of %s failed.", *reader->row.items);
        return is_whole && (*cell < '0' || *cell > '9') ? 0
                                                        : ipro_bad_line(reader->input, "'%.30s' is no number", cell);
    }
    bool is_base = column + 1 < reader->row.count && strcmp(reader->row.items[column + 1], "base_ref") == 0;
    if (number == 0 && !is_base && ipro_starts_with(report->title, "FOM")) /* which is how that one says "not run" */
        return 0;
    if (report->metric)
        stack =
            add_variant(profile, stack, heading, column < reader->tunings.count ? reader->tunings.items[column] : NULL);
    const char *unit = report->metric                      ? report->unit
                       : ipro_ends_with(heading, "(sec.)") ? "s"
                       : is_whole                          ? "count"
                                                           : "unknown";
    ipro_tallies_add(&reader->tallies, profile, stack, ipro_only_process(profile),
                     ipro_add_figure_metric(profile, report->metric ? report->metric : heading, unit, report->combine),
                     number);
    return 0;
}

static int read_kernel(struct reader *reader)
{
    struct ipro_profile *profile = reader->input->profile;
    if (reader->row.count < reader->headings.count)
        return ipro_bad_line(reader->input, "the row has %zu cells, and the heading %zu", reader->row.count,
                             reader->headings.count);
    double number;
    if (reader->row.count > reader->headings.count &&
        ipro_cell_number(reader->row.items[reader->headings.count], false, &number))
        return ipro_bad_line(reader->input, "the row has more figures than the heading has cells");
    ipro_id stack = ipro_add_child(profile, 0, *reader->row.items);
    size_t variant = reader->report->metric ? 0 : column_of(reader, "Variant"), tuning = column_of(reader, "Tuning");
    if (variant)
        stack = add_variant(profile, stack, reader->row.items[variant], tuning ? reader->row.items[tuning] : NULL);
    int result = 0;
    for (size_t column = 1; result == 0 && column < reader->headings.count; column++)
        result = read_cell(reader, column, stack);
    reader->kernels++;
    return result;
}

static int read_line(struct reader *reader, char *line)
{
    for (size_t i = 0; reader->kernels > 0 && i < IPRO_COUNT_OF(reports); i++)
        if (strstr(line, reports[i].title))
            return ipro_refuse(reader->input->error, "give each report as a file of its own",
                               "%s, line %zu: a second report starts here", reader->input->path, reader->input->line);
    if (reader->headings.count == 0)
        reader->separator = line[strcspn(line, ",;\t|")];
    ipro_split_cells(line, reader->separator, &reader->row);
    if (reader->row.count == 0 || ipro_starts_with(*reader->row.items, "Col "))
        return 0;
    if (!is_heading(*reader->row.items) || reader->row.count == 1) {
        if (reader->headings.count > 0 && reader->row.count == 1 &&
            (!strchr(*reader->row.items, '_') || strchr(*reader->row.items, ' '))) {
            ipro_input_skip(reader->input);
            return 0;
        }
        return reader->headings.count > 0 ? read_kernel(reader) : 0;
    }
    if (reader->kernels > 0)
        return 0;
    ipro_cells *kept = reader->headings.count > 0 ? &reader->tunings : &reader->headings, spare = *kept;
    *kept = reader->row;
    reader->row = spare;
    return kept->count > IPRO_MAX_INPUT_METRICS ? ipro_too_much(reader->input, "columns", IPRO_MAX_INPUT_METRICS) : 0;
}

int ipro_rajaperf_read(struct ipro_input *input)
{
    struct ipro_profile *profile = input->profile;
    struct reader reader = {.input = input, .report = report_of(input)};
    int result = 0;
    ipro_tallies_init(&reader.tallies);
    for (char *line; result == 0 && (line = ipro_input_line(input, NULL));)
        result = read_line(&reader, line);
    if (result == 0 && reader.kernels == 0)
        result = ipro_bad_line(input, "the file ends before its heading 'Kernel' or its first kernel");
    ipro_tallies_store(&reader.tallies, profile);
    ipro_make_main_metric(profile, ipro_profile_find_metric(profile, "Mean time per rep (sec.)"));
    ipro_profile_set_text(profile, IPRO_KEY_USUAL_VIEW, "metrics");
    free(reader.headings.items);
    free(reader.tunings.items);
    free(reader.row.items);
    return result;
}
