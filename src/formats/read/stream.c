/* SPDX-License-Identifier: MIT */
/* STREAM's output, wherever it lies in a log. Several runs in one file are kept apart. */
#include "formats/read/readers.h"

#include <math.h>
#include <string.h>

enum { KERNELS = 4, FIGURES = 4 };
static const char *const labels[KERNELS] = {"Copy:", "Scale:", "Add:", "Triad:"};

struct run {
    double threads;
    double figures[KERNELS][FIGURES];
    size_t kernels;
};

typedef IPRO_VECTOR(struct run) run_list;

static bool is_heading(const char *text)
{
    return strstr(text, "Best Rate MB/s") || strstr(text, "Rate (MB/s)");
}

bool ipro_stream_sniff(const struct ipro_input *input)
{
    return is_heading(input->bytes.start) || strstr(input->bytes.start, "STREAM version $");
}

/* Its times have six decimals, or four in older versions, so the last is cut if it has fewer than the one before. */
static bool scan_figures(char *at, double *figures)
{
    size_t decimals[FIGURES] = {0};
    for (char *comma = at; (comma = strchr(comma, ','));)
        *comma = '.';
    for (size_t i = 0; i < FIGURES; i++) {
        char *start = at = ipro_skip_blanks(at), *point = strchr(at, '.');
        if (!ipro_scan_real(&at, &figures[i]) && (at = ipro_after(start, "inf")))
            figures[i] = NAN;
        if (!at || at == start)
            return false;
        decimals[i] = point && point < at ? (size_t)(at - point) : 0;
    }
    return decimals[FIGURES - 1] >= decimals[FIGURES - 2];
}

static double number_after(const char *line, const char *words)
{
    char *at = strstr(line, words);
    double number;
    return at && (at = ipro_skip_blanks(at + strlen(words)), ipro_scan_real(&at, &number)) ? number : NAN;
}

static int read_runs(struct ipro_input *input, run_list *runs)
{
    double threads = NAN;
    bool awaits_table = false;
    for (char *line; (line = ipro_input_line(input, NULL));) {
        struct run *run =
            runs->count && runs->items[runs->count - 1].kernels < KERNELS ? &runs->items[runs->count - 1] : NULL;
        char *label = run ? strstr(line, labels[run->kernels]) : NULL;
        if (label && !scan_figures(label + strlen(labels[run->kernels]), run->figures[run->kernels]))
            return ipro_bad_line(input, "the row '%s' lacks one of its four figures", labels[run->kernels]);
        if (label)
            run->kernels++;
        if (is_heading(line) && run)
            break;
        awaits_table = strstr(line, "STREAM version $") || (awaits_table && !is_heading(line));
        if (is_heading(line))
            IPRO_PUSH(*runs, {.threads = threads});
        if (!isnan(number_after(line, "Number of Threads counted =")))
            threads = number_after(line, "Number of Threads counted =");
        if (!isnan(number_after(line, "Array size =")))
            ipro_profile_set_number(input->profile, IPRO_USER_KEY_PREFIX "array_size",
                                    number_after(line, "Array size ="));
        if (strstr(line, "Failed Validation"))
            ipro_profile_note(input->profile, IPRO_TOPIC_SKIPPED,
                              "STREAM's results failed its validation, so its rates mean nothing.");
    }
    size_t kernels = runs->count && !(awaits_table && runs->items[runs->count - 1].kernels == KERNELS)
                         ? runs->items[runs->count - 1].kernels
                         : 0;
    return kernels < KERNELS ? ipro_bad_line(input, "STREAM's table ends before its row '%s'", labels[kernels]) : 0;
}

static void store_run(struct ipro_profile *profile, const struct run *run, ipro_id parent)
{
    static const char *const metrics[FIGURES][3] = {
        {"mb_per_s", "MB/s", "max"}, {"avg_time", "s", "mean"}, {"min_time", "s", "min"}, {"max_time", "s", "max"}};
    for (size_t kernel = 0; kernel < KERNELS; kernel++) {
        ipro_id stack = ipro_add_child(
            profile, parent,
            ipro_intern_format(&profile->strings, "%.*s", (int)strlen(labels[kernel]) - 1, labels[kernel]));
        for (size_t i = 0; i < FIGURES; i++)
            ipro_add_value(profile, stack, ipro_only_process(profile),
                           ipro_add_figure_metric(profile, metrics[i][0], metrics[i][1], metrics[i][2]),
                           run->figures[kernel][i]);
    }
}

int ipro_stream_read(struct ipro_input *input)
{
    struct ipro_profile *profile = input->profile;
    run_list runs = {0};
    int result = read_runs(input, &runs);
    for (size_t i = 0; result == 0 && i < runs.count; i++) {
        char *name = ipro_format("run %zu", i + 1);
        if (!isnan(runs.items[i].threads))
            ipro_append(&name, ", ", "threads=%g", runs.items[i].threads);
        store_run(profile, &runs.items[i], runs.count > 1 ? ipro_add_child(profile, 0, name) : 0);
        free(name);
    }
    if (runs.count == 1 && !isnan(runs.items->threads))
        ipro_profile_set_number(profile, "threads", runs.items->threads);
    ipro_profile_set_text(profile, IPRO_KEY_USUAL_VIEW, "metrics");
    free(runs.items);
    return result;
}
