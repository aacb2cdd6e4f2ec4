/* SPDX-License-Identifier: MIT */
/* Each line starts with ==PID==. An empty one ends a message: a heading, its stack, and for an error often a second
 * line and stack about the address. An error's stack gets two more frames: its heading, and that second line. */
#include "collect/memcheck.h"

#include "base/text.h"
#include "profile/heap.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

struct process {
    int64_t pid; /* key */
    ipro_id location;
    bool is_scanned;
    IPRO_VECTOR(const char *) message;
};

struct error {
    ipro_id stack;   /* as far as the heading */
    ipro_id process; /* key */
    ipro_id detail;
    double count;
};

struct log {
    struct ipro_profile *profile;
    IPRO_SET(struct process) processes;
    IPRO_SET(struct error) errors;
    size_t known_locations;
};

static bool is_frame(const char *line)
{
    return ipro_starts_with(line, "   at 0x") || ipro_starts_with(line, "   by 0x");
}

static bool is_valgrinds(const char *line)
{
    return strstr(line, "vgpreload_") || strstr(line, "vg_replace_");
}

/* "   at 0x1091C0: main (/src/p.c:5)", or "... (in /lib/libc.so.6)". */
static ipro_id add_frame(struct ipro_profile *profile, const char *line)
{
    const char *after_address = strstr(line, ": ");
    char *name = ipro_format("%s", after_address ? after_address + 2 : "???"), *place = NULL;
    for (char *at = name; ipro_ends_with(name, ")") && (at = strstr(at, " (")); at++)
        place = at[2] == '/' || ipro_starts_with(at, " (in /") || !place || (place[2] != '/' && place[2] != 'i')
                    ? at
                    : place;
    if (place) {
        name[strlen(name) - 1] = '\0';
        *place = '\0';
        place += 2;
    }
    char *colon = place && !ipro_starts_with(place, "in ") ? strrchr(place, ':') : NULL;
    if (colon)
        *colon = '\0';
    ipro_id file = colon ? ipro_profile_add_file(profile, place) : 0;
    ipro_id module =
        place && ipro_starts_with(place, "in ")
            ? IPRO_SET_ADD(profile->modules, .name = ipro_intern(&profile->strings, ipro_base_name(place + 3)))
            : 0;
    ipro_id function =
        IPRO_SET_ADD(profile->functions, ipro_intern(&profile->strings, name), IPRO_UNKNOWN, module, file, NULL);
    ipro_id frame = IPRO_SET_ADD(profile->frames, IPRO_UNKNOWN, colon ? strtol(colon + 1, NULL, 10) : IPRO_UNKNOWN,
                                 false, function, file);
    free(name);
    return frame;
}

/* Valgrind's own malloc, free and memcpy are left out. */
static ipro_id add_stack(struct ipro_profile *profile, const char *const *lines, size_t count)
{
    ipro_id stack = 0;
    while (count-- > 0)
        if (!is_valgrinds(lines[count]))
            stack = IPRO_SET_ADD(profile->stacks, stack, add_frame(profile, lines[count]));
    return stack;
}

static double read_number(const char *text)
{
    double number = 0;
    for (int digits = 0; digits < 30 && (isdigit((unsigned char)*text) || *text == ','); text++, digits++)
        number = *text == ',' ? number : 10 * number + *text - '0';
    return number;
}

/* "32 (16 direct, 16 indirect) bytes in 1 blocks are definitely lost in loss record 2 of 2" */
static void add_leak(struct ipro_profile *profile, const char *heading, ipro_id stack, ipro_id location)
{
    static const char *const fates[] = {"definitely lost", "indirectly lost", "possibly lost", "still reachable"};
    const char *direct = strchr(heading, '('), *blocks = strstr(heading, "bytes in ");
    struct ipro_heap_figures figures = {0};
    for (size_t fate = 0; blocks && fate < IPRO_COUNT_OF(fates); fate++) {
        if (!strstr(heading, fates[fate]))
            continue;
        figures.of[IPRO_DEFINITE_BYTES + 2 * fate] = read_number(direct ? direct + 1 : heading);
        figures.of[IPRO_DEFINITE_BLOCKS + 2 * fate] = read_number(blocks + strlen("bytes in "));
    }
    figures.of[IPRO_LEAKED_BYTES] = figures.of[IPRO_DEFINITE_BYTES] + figures.of[IPRO_INDIRECT_BYTES];
    ipro_heap_figures_store(profile, IPRO_SET_ADD(profile->contexts, .stack = stack), location, &figures);
}

/* "0 bytes after a block of size 40 alloc'd by make (p.c:5)" */
static ipro_id add_detail(struct ipro_profile *profile, const char *const *lines, size_t count)
{
    if (count == 0)
        return 0;
    const char *verb = ipro_starts_with(*lines, " Address ") ? strstr(*lines, " is ") : NULL;
    char *text = ipro_format("%s", verb ? verb + strlen(" is ") : *lines + strspn(*lines, " "));
    size_t caller = 1;
    while (caller < count && is_frame(lines[caller]) && is_valgrinds(lines[caller]))
        caller++;
    if (caller < count && is_frame(lines[caller])) {
        ipro_id id = add_frame(profile, lines[caller]);
        const struct ipro_frame *frame = &profile->frames.items[id];
        ipro_append(&text, " ", "by %s", profile->functions.items[frame->function].name);
        if (frame->file)
            ipro_append(&text, " ", "(%s:%jd)", ipro_base_name(profile->files.items[frame->file].name),
                        (intmax_t)frame->line);
    }
    ipro_id detail = ipro_profile_add_named_frame(profile, text, IPRO_MEMCHECK_MODULE);
    free(text);
    return detail;
}

static ipro_id location_of(struct log *log, struct process *process)
{
    struct ipro_profile *profile = log->profile;
    for (ipro_id id = 1; !process->location && id < log->known_locations; id++)
        if (ipro_location_is(profile, id, "process") && profile->locations.items[id].number == process->pid)
            process->location = id;
    if (!process->location)
        process->location =
            IPRO_SET_ADD(profile->locations, .kind = ipro_intern(&profile->strings, "process"),
                         .status = ipro_intern(&profile->strings, "not sampled"), .number = process->pid,
                         .rank = IPRO_UNKNOWN, .parent_pid = IPRO_UNKNOWN, .parent = log->known_locations > 1);
    return process->location;
}

/* At its end a process lists its errors again with their counts, and a child those of its parent too. */
static void end_message(struct log *log, ipro_id id)
{
    struct ipro_profile *profile = log->profile;
    struct process *process = &log->processes.items[id];
    const char *const *lines = process->message.items;
    size_t count = process->message.count, first = 0, end;
    process->message.count = 0;
    while (first < count && !is_frame(lines[first]))
        first++;
    for (end = first; end < count && is_frame(lines[end]);)
        end++;
    if (first == 0 || first == count || *lines[first - 1] == ' ' || ipro_starts_with(*lines, "Process terminating"))
        return;
    const char *heading = lines[first - 1];
    bool is_repeated = strstr(*lines, " errors in context ");
    ipro_id stack = add_stack(profile, lines + first, end - first), location = location_of(log, process);
    if (strstr(heading, " in loss record ")) {
        if (!is_repeated)
            add_leak(profile, heading, stack, location);
        return;
    }
    struct error key = {
        IPRO_SET_ADD(profile->stacks, stack, ipro_profile_add_named_frame(profile, heading, IPRO_MEMCHECK_MODULE)),
        location, add_detail(profile, lines + end, count - end), 0};
    ipro_id error = is_repeated ? ipro_set_find(&log->errors.set, &key) : ipro_set_add(&log->errors.set, &key);
    if (error)
        log->errors.items[error].count += is_repeated ? fmax(read_number(*lines) - 1, 0) : 1;
}

static void read_line(struct log *log, const char *line)
{
    char *end;
    int64_t pid = ipro_starts_with(line, "==") ? strtol(line + 2, &end, 10) : 0;
    if (pid <= 0 || !ipro_starts_with(end, "== "))
        return;
    const char *text = end + strlen("== ");
    ipro_id id = IPRO_SET_ADD(log->processes, .pid = pid), location = location_of(log, &log->processes.items[id]);
    struct ipro_profile *profile = log->profile;
    if (ipro_starts_with(text, "Command: "))
        profile->locations.items[location].name = ipro_intern(&profile->strings, text + strlen("Command: "));
    if (ipro_starts_with(text, "Parent PID: "))
        profile->locations.items[location].parent_pid = strtol(text + strlen("Parent PID: "), NULL, 10);
    log->processes.items[id].is_scanned |= ipro_starts_with(text, "HEAP SUMMARY");
    if (*text)
        IPRO_PUSH(log->processes.items[id].message, text);
    else
        end_message(log, id);
}

void ipro_add_memcheck_log(struct ipro_profile *profile, const char *bytes, size_t size)
{
    struct log log = {.profile = profile, .known_locations = profile->locations.count};
    char *text = ipro_alloc(size + 1, 1), *rest;
    IPRO_SET_INIT(log.processes, pid);
    IPRO_SET_INIT(log.errors, process);
    for (char *line = size ? strtok_r(memcpy(text, bytes, size), "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        read_line(&log, line);
    double scans = 0;
    for (ipro_id id = 1; id < log.processes.count; id++) {
        end_message(&log, id);
        scans += log.processes.items[id].is_scanned;
        free(log.processes.items[id].message.items);
    }
    ipro_id metric = ipro_profile_add_metric(profile, IPRO_METRIC_MEMORY_ERRORS, "count");
    for (const struct error *error = log.errors.items + 1; error < log.errors.items + log.errors.count; error++) {
        ipro_id stack = error->detail ? IPRO_SET_ADD(profile->stacks, error->stack, error->detail) : error->stack;
        IPRO_PUSH(profile->values,
                  {error->count, IPRO_SET_ADD(profile->contexts, .stack = stack), error->process, metric});
    }
    ipro_profile_set_number(profile, IPRO_KEY_LEAK_SCANS, scans);
    if (log.processes.count > 1) {
        ipro_profile_set_text(profile, IPRO_KEY_MEMCHECK, "ran");
        ipro_profile_set_number(profile, "processes", (double)log.processes.count - 1);
    }
    if (scans + 1 < (double)log.processes.count)
        ipro_profile_note(profile, IPRO_TOPIC_NO_LEAK_SCAN,
                          "Leaks are not known for a process that Memcheck did not see end.");
    ipro_profile_note(profile, "not-sampled",
                      log.processes.count > 1
                          ? "It ran under Memcheck, so it has no samples, and its times are many times the usual."
                          : "Valgrind logged nothing; its own message above says why.");
    ipro_set_free(&log.processes.set);
    ipro_set_free(&log.errors.set);
    free(text);
}
