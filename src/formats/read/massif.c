/* SPDX-License-Identifier: MIT */
/* Massif's snapshots. The profile is of the peak, or without one of the largest snapshot that has a tree. */
#include "formats/read/readers.h"

#include "base/text.h"
#include "profile/heap.h"

#include <math.h>
#include <string.h>

enum field { TIME, HEAP, EXTRA, STACKS, FIELDS };
static const char *const field_names[FIELDS] = {"time", "mem_heap_B", "mem_heap_extra_B", "mem_stacks_B"};

struct caller {
    const char *label;
    size_t callee; /* its index; the root is 0 */
    uint64_t children_left;
    double bytes; /* less those of its callers */
    ipro_id frame;
};

typedef IPRO_VECTOR(struct caller) caller_list;

struct snapshot {
    uint64_t number, fields[FIELDS];
    int merit; /* a peak before one with a tree before the rest */
};

bool ipro_massif_sniff(const struct ipro_input *input)
{
    return ipro_input_has_line(input, "time_unit:") && ipro_input_has_line(input, "cmd:");
}

static char *next_line(struct ipro_input *input)
{
    char *line;
    while ((line = ipro_input_line(input, NULL)) && *line == '#')
        ;
    return line;
}

static int read_tree(struct ipro_input *input, caller_list *callers)
{
    size_t open = 0, depth = 0;
    do {
        char *at = next_line(input);
        uint64_t children, bytes;
        if (!at || !(at = ipro_after(ipro_skip_blanks(at), "n")) || !ipro_scan_decimal(&at, &children) ||
            !(at = ipro_after(at, ": ")) || !ipro_scan_decimal(&at, &bytes) || *at != ' ')
            return ipro_bad_line(input, "the snapshot's tree lacks a line such as 'n0: 100 main'");
        if (callers->count > 0) {
            callers->items[open].children_left--;
            callers->items[open].bytes -= (double)bytes;
        }
        IPRO_PUSH(*callers, {at + 1, open, children, (double)bytes, 0});
        if (++depth > IPRO_MAX_INPUT_DEPTH / 64) /* Massif stops at 200 */
            return ipro_too_much(input, "frames in a stack", IPRO_MAX_INPUT_DEPTH / 64);
        for (open = callers->count - 1; open > 0 && callers->items[open].children_left == 0; depth--)
            open = callers->items[open].callee;
    } while (callers->items[open].children_left > 0);
    return 0;
}

static int read_snapshot(struct ipro_input *input, char *line, struct snapshot *snapshot, caller_list *callers)
{
    if (!(line = ipro_after(line, "snapshot=")) || !ipro_scan_decimal(&line, &snapshot->number))
        return ipro_bad_line(input, "a line 'snapshot=' should come here");
    for (size_t i = 0; i < FIELDS; i++)
        if (!(line = next_line(input)) || !(line = ipro_after(line, field_names[i])) || *line++ != '=' ||
            !ipro_scan_decimal(&line, &snapshot->fields[i]) || *line)
            return ipro_bad_line(input, "the snapshot lacks its number '%s'", field_names[i]);
    const char *kind = (line = next_line(input)) ? ipro_after(line, "heap_tree=") : NULL;
    snapshot->merit = !kind                           ? -1
                      : strcmp(kind, "peak") == 0     ? 2
                      : strcmp(kind, "detailed") == 0 ? 1
                      : strcmp(kind, "empty") == 0    ? 0
                                                      : -1;
    callers->count = 0;
    return snapshot->merit < 0 ? ipro_bad_line(input, "the snapshot lacks its line 'heap_tree='")
           : snapshot->merit   ? read_tree(input, callers)
                               : 0;
}

/* "0x1091C0: main (p.c:5)", "0x4005: f(int) (in /lib/x.so)", or "in 3 places, below massif's threshold". */
static ipro_id frame_of(struct ipro_profile *profile, const char *label)
{
    const char *colon = ipro_starts_with(label, "0x") ? strstr(label, ": ") : NULL;
    bool is_rest = ipro_starts_with(label, "in ") && strstr(label, "threshold");
    char *name = ipro_format("%s", colon ? colon + 2 : is_rest ? "[below threshold]" : label);
    char *object = ipro_ends_with(name, ")") ? strstr(name, " (in ") : NULL, *file = NULL, *line = strrchr(name, ':');
    uint64_t number = 0;
    char *end = line ? line + 1 : NULL;
    if (object) {
        name[strlen(name) - 1] = '\0';
        *object = '\0';
    } else if (line && ipro_scan_decimal(&end, &number) && strcmp(end, ")") == 0 &&
               (file = memrchr(name, '(', (size_t)(line - name))) && file > name) {
        *line = file[-1] = '\0';
        file++;
    } else {
        file = NULL;
    }
    ipro_id function = ipro_add_function(profile, name, object ? object + strlen(" (in ") : NULL, file);
    free(name);
    return ipro_add_frame(profile, function, profile->functions.items[function].file, file ? (int64_t)number : 0);
}

static void store_peak(struct ipro_profile *profile, const struct snapshot *peak, const caller_list *callers)
{
    ipro_id process = ipro_only_process(profile),
            own = ipro_profile_declare_metric(profile, ipro_heap_metrics[IPRO_PEAK_BYTES]);
    ipro_id metrics[FIELDS] = {0};
    for (size_t i = HEAP; i < FIELDS; i++)
        metrics[i] = ipro_profile_add_metric(profile, field_names[i], "bytes");
    double unplaced = (double)peak->fields[HEAP];
    for (size_t i = 1; i < callers->count; i++) {
        ipro_id stack = 0;
        callers->items[i].frame = frame_of(profile, callers->items[i].label);
        if (callers->items[i].bytes == 0)
            continue;
        for (size_t caller = i; caller > 0; caller = callers->items[caller].callee)
            stack = IPRO_SET_ADD(profile->stacks, stack, callers->items[caller].frame);
        ipro_add_value(profile, stack, process, own, callers->items[i].bytes);
        ipro_add_value(profile, stack, process, metrics[HEAP], callers->items[i].bytes);
        unplaced -= callers->items[i].bytes;
    }
    const struct {
        const char *name;
        ipro_id metric;
        double bytes;
    } rest[] = {{"[no tree]", own, unplaced},
                {"[no tree]", metrics[HEAP], unplaced},
                {"[allocator]", metrics[EXTRA], (double)peak->fields[EXTRA]},
                {"[stacks]", metrics[STACKS], (double)peak->fields[STACKS]}};
    for (size_t i = 0; i < IPRO_COUNT_OF(rest); i++)
        if (rest[i].bytes != 0)
            ipro_add_value(profile, ipro_add_child(profile, 0, rest[i].name), process, rest[i].metric, rest[i].bytes);
}

static double size_of(const struct snapshot *snapshot)
{
    return (double)snapshot->fields[HEAP] + (double)snapshot->fields[EXTRA] + (double)snapshot->fields[STACKS];
}

static void add_point(struct ipro_profile *profile, const struct snapshot *snapshot)
{
    ipro_id metric =
        ipro_profile_declare_metric(profile, (struct ipro_metric){IPRO_SERIES_HEAP, "bytes", "max", false, NULL});
    IPRO_SET_ADD(profile->series, (double)snapshot->fields[TIME] / 1e3, (double)snapshot->fields[HEAP], 0,
                 ipro_only_process(profile), metric);
}

static void describe(struct ipro_profile *profile, const struct snapshot *peak, double count, double largest_heap,
                     bool is_timed)
{
    ipro_profile_set_text(profile, IPRO_KEY_USUAL_VIEW, "heap");
    ipro_profile_set_number(profile, "snapshots", count);
    ipro_profile_set_number(profile, "peak_snapshot", (double)peak->number);
    if (peak->merit < 2)
        ipro_profile_note(profile, "imported", "Massif marked no peak, so this is snapshot %ju, the largest%s.",
                          (uintmax_t)peak->number, peak->merit ? " that has a tree" : "");
    if (largest_heap > 1.01 * size_of(peak)) /* Massif looks for a peak only at a free, and to within 1% */
        ipro_profile_note(profile, IPRO_TOPIC_SKIPPED, "The heap reached %.0f bytes in another snapshot than this one.",
                          largest_heap);
    if (!is_timed)
        ipro_profile_note(profile, "imported", "For the heap over time, run Massif with --time-unit=ms.");
}

int ipro_massif_read(struct ipro_input *input)
{
    struct ipro_profile *profile = input->profile;
    struct snapshot snapshot, peak = {.merit = -1};
    caller_list callers = {0}, peak_callers = {0};
    char *line, *unit = NULL;
    while (!unit && (line = next_line(input))) {
        ipro_profile_set_text(profile, "command", ipro_after(line, "cmd: "));
        unit = ipro_after(line, "time_unit:");
    }
    bool is_timed = unit && strcmp(ipro_skip_blanks(unit), "ms") == 0;
    ipro_profile_declare_metric(profile, ipro_heap_metrics[IPRO_PEAK_BYTES]);
    int result = 0;
    double count = 0, largest_heap = 0;
    for (; (line = next_line(input)) && (result = read_snapshot(input, line, &snapshot, &callers)) == 0; count++) {
        largest_heap = fmax(largest_heap, (double)snapshot.fields[HEAP]);
        if (is_timed)
            add_point(profile, &snapshot);
        if (snapshot.merit < peak.merit || (snapshot.merit == peak.merit && size_of(&snapshot) <= size_of(&peak)))
            continue;
        caller_list spare = peak_callers;
        peak = snapshot;
        peak_callers = callers;
        callers = spare;
    }
    if (result == 0 && count == 0)
        result = ipro_bad_line(input, "the file ends before its first snapshot");
    if (result == 0) {
        store_peak(profile, &peak, &peak_callers);
        describe(profile, &peak, count, largest_heap, is_timed);
    }
    free(callers.items);
    free(peak_callers.items);
    return result;
}
