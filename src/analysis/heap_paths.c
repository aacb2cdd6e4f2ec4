/* SPDX-License-Identifier: MIT */
#include "analysis/heap_paths.h"

#include "base/text.h"

#include <string.h>

enum { SHOWN_CALLERS = 4 };

struct path {
    ipro_id parent;
    ipro_id function; /* key */
    size_t row;       /* plus 1 */
};

static int compare_figures(const struct ipro_heap_figures *left, const struct ipro_heap_figures *right,
                           const enum ipro_heap_figure *ranking)
{
    while (*ranking < IPRO_HEAP_FIGURES && left->of[*ranking] == right->of[*ranking])
        ranking++;
    return *ranking < IPRO_HEAP_FIGURES ? IPRO_COMPARE(right->of[*ranking], left->of[*ranking]) : 0;
}

static int most_first(const void *left_item, const void *right_item, void *ranking)
{
    const struct ipro_heap_row *left = left_item, *right = right_item;
    int order = compare_figures(&left->figures, &right->figures, ranking);
    return order ? order : IPRO_COMPARE(left->stack, right->stack);
}

static void add_up_stacks(struct ipro_heap_paths *found, const struct ipro_profile *profile)
{
    enum ipro_heap_figure *figures = ipro_heap_figures_by_metric(profile);
    size_t *row_of = ipro_alloc(profile->stacks.count, sizeof *row_of);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        ipro_id stack = profile->contexts.items[value->context].stack;
        if (figures[value->metric] == IPRO_HEAP_FIGURES)
            continue;
        ipro_heap_figure_add(&found->totals, figures[value->metric], value->value);
        if (!row_of[stack]) {
            IPRO_PUSH(found->rows, {.stack = stack});
            row_of[stack] = found->rows.count;
        }
        ipro_heap_figure_add(&found->rows.items[row_of[stack] - 1].figures, figures[value->metric], value->value);
    }
    free(row_of);
    free(figures);
}

void ipro_heap_paths_find(struct ipro_heap_paths *found, const struct ipro_profile *profile,
                          const enum ipro_heap_figure *ranking)
{
    *found = (struct ipro_heap_paths){0};
    IPRO_SET(struct path) paths;
    IPRO_SET_INIT(paths, function);
    add_up_stacks(found, profile);
    ipro_id *path_of = ipro_alloc(profile->stacks.count, sizeof *path_of);
    for (ipro_id stack = 1; found->rows.count > 0 && stack < profile->stacks.count; stack++)
        path_of[stack] = IPRO_SET_ADD(paths, .parent = path_of[profile->stacks.items[stack].parent],
                                      .function = ipro_stack_function(profile, stack));

    struct ipro_heap_row *rows = found->rows.items;
    size_t count = found->rows.count;
    ipro_sort(rows, count, sizeof *rows, most_first, (void *)ranking);
    found->rows.count = 0;
    for (size_t i = 0; i < count && compare_figures(&rows[i].figures, &(struct ipro_heap_figures){0}, ranking) != 0;
         i++) {
        struct path *path = &paths.items[path_of[rows[i].stack]];
        if (path->row) {
            ipro_heap_figures_merge(&rows[path->row - 1].figures, &rows[i].figures);
        } else {
            rows[found->rows.count++] = rows[i];
            path->row = found->rows.count;
        }
    }
    ipro_sort(rows, found->rows.count, sizeof *rows, most_first, (void *)ranking);
    free(path_of);
    ipro_set_free(&paths.set);
}

static bool is_librarys(const struct ipro_profile *profile, ipro_id stack)
{
    static const char *const modules[] = {"libc.", "libc-", "libstdc++", "libc++", "libgfortran", "ld-"};
    const struct ipro_function *function = &profile->functions.items[ipro_stack_function(profile, stack)];
    const char *module = profile->modules.items[function->module].name,
               *file = profile->files.items[function->file].name;
    for (size_t i = 0; module && i < IPRO_COUNT_OF(modules); i++)
        if (ipro_starts_with(module, modules[i]))
            return true;
    return ipro_starts_with(function->name, "std::") || ipro_starts_with(function->name, "__gnu_cxx::") ||
           ipro_starts_with(function->name, "void std::") || (file && strstr(file, "/include/c++/"));
}

ipro_id ipro_programs_frame(const struct ipro_profile *profile, ipro_id stack)
{
    ipro_id own = stack;
    while (own && is_librarys(profile, own))
        own = profile->stacks.items[own].parent;
    return own ? own : stack;
}

static ipro_id add_path(struct ipro_table *table, const struct ipro_profile *profile, ipro_id stack)
{
    IPRO_VECTOR(const char *) names = {0};
    for (; stack; stack = profile->stacks.items[stack].parent)
        IPRO_PUSH(names, profile->functions.items[ipro_stack_function(profile, stack)].name);
    ipro_id path = 0;
    while (names.count > 0)
        path = ipro_table_add_path(table, path, names.items[--names.count]);
    free(names.items);
    return path;
}

/* Of templates and of functions. An operator's own brackets end the search for them. */
static char *without_arguments(const char *name)
{
    char *text = ipro_format("%s", name), *end = text;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth == 0 && ipro_starts_with(at, "operator")) {
            size_t length = ipro_starts_with(at, "operator()") ? strlen("operator()") : strcspn(at, "(");
            end = mempcpy(end, at, length);
            break;
        }
        if (depth == 0 && ipro_starts_with(at, "(anonymous namespace)::"))
            at += strlen("(anonymous namespace)::") - 1;
        else if (strchr("(<", *at))
            depth++;
        else if (depth > 0)
            depth -= strchr(")>", *at) != NULL;
        else
            *end++ = *at;
    }
    if (end > text)
        *end = '\0';
    return text;
}

static bool is_start_up(const struct ipro_profile *profile, ipro_id stack)
{
    while (stack && (is_librarys(profile, stack) || !profile->stacks.items[stack].parent))
        stack = profile->stacks.items[stack].parent;
    return !stack;
}

static ipro_id next_named(const struct ipro_profile *profile, ipro_id stack)
{
    while (stack && strstr(profile->functions.items[ipro_stack_function(profile, stack)].name, "+0x"))
        stack = profile->stacks.items[stack].parent;
    return stack && !is_librarys(profile, stack) ? stack : 0;
}

/* "make_row ← … ← assemble ← main". Parameters, and functions that have no name, would crowd out the callers. */
static const char *callers_label(struct ipro_table *table, const struct ipro_profile *profile, ipro_id stack)
{
    char *label = NULL;
    for (int shown = 0; stack && shown < SHOWN_CALLERS; shown++, stack = profile->stacks.items[stack].parent) {
        ipro_id named = next_named(profile, stack);
        if (named && named != stack) {
            if (label)
                ipro_append(&label, " ← ", "…");
            stack = named;
        } else if (label && is_start_up(profile, stack)) {
            break;
        }
        char *name = without_arguments(profile->functions.items[ipro_stack_function(profile, stack)].name);
        ipro_append(&label, " ← ", "%s", name);
        free(name);
    }
    return ipro_intern_owned(&table->strings, label);
}

void ipro_add_row_at(struct ipro_table *table, const struct ipro_profile *profile, ipro_id stack, struct ipro_cell *row)
{
    ipro_id own = ipro_programs_frame(profile, stack);
    const struct ipro_frame *frame = &profile->frames.items[profile->stacks.items[own].frame];
    const char *file = profile->files.items[frame->file].name;
    struct ipro_cell *cells = row + table->column_count - IPRO_PLACE_CELLS;
    cells[0] = stack ? ipro_path(add_path(table, profile, stack)) : ipro_null(NULL);
    cells[1] = ipro_text(file);
    cells[2] = file ? ipro_known_integer(frame->line, NULL) : ipro_null(NULL);
    cells[3] = ipro_text(callers_label(table, profile, own));
    cells[4] = ipro_source_cell(table, file, frame->line);
    ipro_table_add_row(table, row);
}

bool ipro_heap_is_sampled(const struct ipro_profile *profile)
{
    const char *mode = ipro_profile_text(profile, IPRO_KEY_HEAP);
    return mode && strcmp(mode, "sampled") == 0;
}

const char *ipro_why_no_heap(const struct ipro_profile *profile)
{
    if (ipro_profile_find_metric(profile, ipro_heap_metrics[IPRO_PEAK_BYTES].name))
        return NULL;
    return ipro_profile_text(profile, IPRO_KEY_HEAP) ? "no process of the run could be measured"
                                                     : "allocations were not recorded; ipro run --heap does that";
}

const char *ipro_why_no_blocks(const struct ipro_profile *profile, const struct ipro_heap_figures *figures)
{
    return figures->of[IPRO_OWN_ALLOCATORS] > 0 && figures->of[IPRO_ALLOCATIONS] == 0
               ? "the program has a malloc of its own"
               : ipro_why_no_heap(profile);
}

const char *ipro_why_no_leaks(const struct ipro_profile *profile, const struct ipro_heap_figures *figures)
{
    if (ipro_heap_is_sampled(profile))
        return "--heap=sampled does not look for leaks";
    if (figures->of[IPRO_OWN_ALLOCATORS] > 0 && ipro_why_no_blocks(profile, figures))
        return ipro_why_no_blocks(profile, figures);
    bool is_unscanned = figures->of[IPRO_UNSCANNED_BYTES] > 0 && figures->of[IPRO_LEAKED_BYTES] == 0;
    if (ipro_profile_number(profile, IPRO_KEY_LEAK_SCANS) > 0 && !is_unscanned)
        return NULL;
    return ipro_why_no_heap(profile) && !ipro_profile_text(profile, IPRO_KEY_MEMCHECK)
               ? ipro_why_no_heap(profile)
               : "a process was not scanned for leaks";
}

struct ipro_cell ipro_figure_unless(const char *reason, double value)
{
    return reason ? ipro_null(reason) : ipro_number(value);
}

void ipro_end_memory_table(struct ipro_table *table, const struct ipro_selection *selection,
                           const struct ipro_view_options *options, size_t row_count, const char *reason)
{
    ipro_note_rows_left_out(table, row_count);
    if (reason)
        ipro_table_note(table, "There is nothing to show: %s.", ipro_why_absent(selection, reason));
    if (!options->brief)
        ipro_add_closing_notes(table, selection, 0, 0);
}
