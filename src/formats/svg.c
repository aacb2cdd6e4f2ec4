/* SPDX-License-Identifier: MIT */
/* A flame graph in SVG. It has no script, so it shows wherever a picture does; each box has a tooltip. */
#include "formats/formats.h"

#include "base/fit.h"
#include "formats/picture.h"
#include "profile/call_tree.h"

#include <math.h>
#include <string.h>

/* In pixels. A character of the 12-pixel monospace font is 7.2 wide. */
enum { WIDTH = 1200, MARGIN = 10, ROW = 17, HEAD = 36, FOOT = 26, TEXT_INSET = 3 };
static const double character_width = 7.3, least_box_width = 0.2;
enum { LEAST_LABEL_CHARACTERS = 6, TOOLTIP_CHARACTERS = 400, MOST_ROWS = 256, ROWS_ABOVE_LABELS = 20 };

struct box {
    double left;
    double next_child; /* where that starts */
    uint32_t row;
    bool is_drawn;
};

struct flames {
    const struct ipro_profile *profile;
    ipro_id metric;
    struct ipro_call_tree tree;
    struct box *boxes; /* by call */
    double whole;
    uint32_t rows;
    uint32_t most_rows;
    size_t too_narrow;
    size_t too_deep;
};

/* Frees `printable`. */
static void write_escaped(FILE *stream, char *printable)
{
    for (const char *at = printable; *at; at++)
        fprintf(stream, strchr("<>&\"'", *at) ? "&#%d;" : "%c", *at);
    free(printable);
}

static double width_of(const struct flames *flames, ipro_id call)
{
    return fmax(flames->tree.calls.items[call].costs.total.value, 0) / flames->whole * (WIDTH - 2 * MARGIN);
}

static double room_for_characters(double width)
{
    return (width - 2 * TEXT_INSET) / character_width;
}

/* One thin tower must not push all that can be read off the screen. */
static uint32_t rows_worth_drawing(const struct flames *flames)
{
    uint32_t *row = ipro_alloc(flames->tree.calls.count, sizeof *row), rows = 0;
    for (ipro_id id = 1; id < flames->tree.calls.count; id++) {
        row[id] = row[flames->tree.calls.items[id].parent] + 1;
        if (row[id] > rows && room_for_characters(width_of(flames, id)) >= LEAST_LABEL_CHARACTERS)
            rows = row[id];
    }
    free(row);
    return rows + ROWS_ABOVE_LABELS < MOST_ROWS ? rows + ROWS_ABOVE_LABELS : MOST_ROWS;
}

static void lay_out(struct flames *flames)
{
    const struct ipro_call *calls = flames->tree.calls.items;
    flames->boxes = ipro_alloc(flames->tree.calls.count, sizeof *flames->boxes);
    flames->boxes[0] = (struct box){.next_child = MARGIN, .is_drawn = true};
    for (size_t id = 1; id < flames->tree.calls.count; id++)
        flames->whole += calls[id].parent ? 0 : fmax(calls[id].costs.total.value, 0);
    flames->most_rows = rows_worth_drawing(flames);
    for (size_t i = 1; flames->whole > 0 && i < flames->tree.calls.count; i++) {
        ipro_id id = flames->tree.forest.order[i];
        struct box *parent = &flames->boxes[calls[id].parent], *box = &flames->boxes[id];
        bool is_wide = width_of(flames, id) >= least_box_width, is_low = parent->row < flames->most_rows;
        *box = (struct box){parent->next_child, parent->next_child, parent->row + 1,
                            parent->is_drawn && is_wide && is_low};
        parent->next_child += width_of(flames, id);
        flames->too_narrow += !is_wide;
        flames->too_deep += is_wide && !is_low;
        flames->rows = box->is_drawn && box->row > flames->rows ? box->row : flames->rows;
    }
}

/* A hue for each module, in shades by name so that neighbours differ. All are light enough for black text. */
static void write_colour(FILE *stream, const struct ipro_profile *profile, const struct ipro_function *function)
{
    static const uint32_t hues[] = {0xf2a65a, 0x8ec5e8, 0x9fd3a8, 0xe6b0cf, 0xead66b, 0xb9b0e6, 0xf09a8c, 0x86d4cf};
    const char *module = profile->modules.items[function->module].name;
    uint32_t colour = !module || module[0] == '[' ? 0xc8c8c8 : hues[(function->module - 1) % IPRO_COUNT_OF(hues)];
    uint32_t whiteness = (uint32_t)(ipro_hash(function->name, strlen(function->name)) % 40);
    fputc('#', stream);
    for (int shift = 16; shift >= 0; shift -= 8) {
        uint32_t part = colour >> shift & 0xff;
        fprintf(stream, "%02x", part + (0xff - part) * whiteness / 100);
    }
}

static void write_box(FILE *stream, const struct flames *flames, ipro_id id)
{
    const struct ipro_profile *profile = flames->profile;
    const struct ipro_call *call = &flames->tree.calls.items[id];
    const struct ipro_function *function = &profile->functions.items[call->function];
    const char *module = profile->modules.items[function->module].name;
    const struct box *box = &flames->boxes[id];
    double width = width_of(flames, id);
    uint32_t top = HEAD + (flames->rows - box->row) * ROW;
    fputs("<g><title>", stream);
    write_escaped(stream, ipro_function_label(function->name, TOOLTIP_CHARACTERS));
    write_escaped(stream, ipro_format("\n%s, %s", ipro_show_share(call->costs.total.value / flames->whole).text,
                                      ipro_show_metric(profile, flames->metric, call->costs.total.value).text));
    if (module && strcmp(module, IPRO_NO_MODULE) != 0) {
        fputs(", in ", stream);
        write_escaped(stream, ipro_function_label(module, TOOLTIP_CHARACTERS));
    }
    fprintf(stream, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"", box->left, top, width,
            ROW - 1);
    write_colour(stream, profile, function);
    fputs("\"/>", stream);
    double characters = room_for_characters(width);
    if (characters >= LEAST_LABEL_CHARACTERS) {
        fprintf(stream, "<text x=\"%.2f\" y=\"%u\">", box->left + TEXT_INSET, top + ROW - 5);
        write_escaped(stream, ipro_function_label(function->name, (size_t)characters));
        fputs("</text>", stream);
    }
    fputs("</g>\n", stream);
}

static void write_legend(FILE *stream, const struct flames *flames, uint32_t height)
{
    fprintf(stream, "<text x=\"%d\" y=\"%u\" fill=\"#555\">Width is cost, callees lie on top, and colours are modules.",
            MARGIN, height - FOOT / 3);
    if (flames->too_narrow > 0)
        fprintf(stream, " Too narrow to draw: %s.",
                ipro_show_counted((double)flames->too_narrow, "call", "calls").text);
    if (flames->too_deep > 0)
        fprintf(stream, " Deeper than %u: %s.", flames->most_rows,
                ipro_show_counted((double)flames->too_deep, "call", "calls").text);
    fputs("</text>\n", stream);
}

int ipro_svg_write(const struct ipro_profile *profile, ipro_id metric, FILE *stream, struct ipro_error *error)
{
    (void)error;
    struct flames flames = {.profile = profile, .metric = metric};
    ipro_call_tree_build(&flames.tree, profile, metric);
    lay_out(&flames);
    uint32_t height = HEAD + flames.rows * ROW + FOOT;
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
            "font-family=\"monospace\" font-size=\"12\">\n"
            "<style>g rect{stroke:#fff;stroke-width:.3} g:hover rect{stroke:#000;stroke-width:1}</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"22\" font-size=\"14\" font-weight=\"bold\">",
            WIDTH, height, WIDTH, height, MARGIN);
    write_escaped(stream, ipro_picture_title(profile, metric, flames.whole));
    fputs("</text>\n", stream);
    for (size_t i = 1; i < flames.tree.calls.count; i++)
        if (flames.boxes[flames.tree.forest.order[i]].is_drawn)
            write_box(stream, &flames, flames.tree.forest.order[i]);
    if (flames.rows > 0)
        write_legend(stream, &flames, height);
    fputs("</svg>\n", stream);
    free(flames.boxes);
    ipro_call_tree_free(&flames.tree);
    return 0;
}
