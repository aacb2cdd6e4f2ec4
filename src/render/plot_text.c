/* SPDX-License-Identifier: MIT */
/* A map of points between lines, in a terminal. Lines are of Braille's dots, which are two by four to a character. */
#include "render/plots.h"

#include "base/text.h"
#include "render/cells.h"

#include <math.h>
#include <string.h>

enum { ROWS = 20, MOST_COLUMNS = 100, LEAST_COLUMNS = 30, MARGIN = 7, DOTS_ACROSS = 2, DOTS_DOWN = 4 };

struct canvas {
    struct ipro_axis x, y; /* in characters */
    size_t columns;
    unsigned char dots[ROWS][MOST_COLUMNS];
    char letters[ROWS + 1][MOST_COLUMNS + 1]; /* the last row has the ticks */
};

static void draw_line(struct canvas *canvas, const struct ipro_curve_point *from, const struct ipro_curve_point *to)
{
    static const unsigned char bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    const int steps = MOST_COLUMNS * DOTS_ACROSS;
    double x = ipro_axis_pixel(&canvas->x, from->x), y = ipro_axis_pixel(&canvas->y, from->y);
    double across = ipro_axis_pixel(&canvas->x, to->x) - x, down = ipro_axis_pixel(&canvas->y, to->y) - y;
    for (int step = 0; step <= steps; step++) {
        int column = (int)((x + across * step / steps) * DOTS_ACROSS),
            row = (int)((y + down * step / steps) * DOTS_DOWN);
        canvas->dots[row / DOTS_DOWN][column / DOTS_ACROSS] |= bits[row % DOTS_DOWN][column % DOTS_ACROSS];
    }
}

/* Only where it covers no other letters. */
static bool write_at(struct canvas *canvas, size_t row, double column, const char *text)
{
    size_t length = strlen(text), start = (size_t)fmax(fmin(column, (double)canvas->columns - (double)length), 0);
    bool is_free = length <= canvas->columns;
    for (size_t at = start - (start > 0); is_free && at <= start + length; at++)
        is_free = !canvas->letters[row][at];
    if (is_free)
        memcpy(&canvas->letters[row][start], text, length);
    return is_free;
}

static void draw_points(struct canvas *canvas, const struct ipro_plot *plot, bool *has_crowd)
{
    const struct ipro_curve_point *first = plot->points.items, *end = first + plot->points.count;
    for (const struct ipro_curve_point *point = first; point < end; point++) {
        char *letter = &canvas->letters[(size_t)ipro_axis_pixel(&canvas->y, point->y)]
                                       [(size_t)ipro_axis_pixel(&canvas->x, point->x)];
        if (point->mark) {
            *has_crowd |= *letter != '\0';
            *letter = (char)(*letter ? '*' : point->mark);
        } else if (point > first && point[-1].curve == point->curve) {
            draw_line(canvas, point - 1, point);
        }
    }
    for (const struct ipro_curve_point *point = first; point < end; point++) {
        size_t row = (size_t)ipro_axis_pixel(&canvas->y, point->y);
        double column = ipro_axis_pixel(&canvas->x, point->x);
        if (point->label && !point->mark && !write_at(canvas, row, column, point->label))
            write_at(canvas, row + 1 < ROWS ? row + 1 : row - 1, column, point->label);
    }
}

static void write_row(FILE *stream, const struct canvas *canvas, size_t row)
{
    for (size_t column = 0, spaces = 0; column < canvas->columns; column++) {
        unsigned dots = row < ROWS ? canvas->dots[row][column] : 0;
        char letter = canvas->letters[row][column];
        if (letter)
            fprintf(stream, "%*s%c", (int)spaces, "", letter);
        else if (dots)
            fprintf(stream, "%*s\xe2%c%c", (int)spaces, "", 0xa0 | dots >> 6, 0x80 | (dots & 63));
        spaces = letter || dots ? 0 : spaces + 1;
    }
    fputc('\n', stream);
}

void ipro_write_map(FILE *stream, const struct ipro_plot *plot, size_t width)
{
    const double inside = 0.01;
    if (width < MARGIN + 2 + LEAST_COLUMNS || plot->points.count == 0)
        return;
    struct canvas canvas = {.columns = width - MARGIN - 2 < MOST_COLUMNS ? width - MARGIN - 2 : MOST_COLUMNS};
    canvas.x = (struct ipro_axis){.to = (double)canvas.columns - inside};
    canvas.y = (struct ipro_axis){.from = ROWS - inside};
    ipro_choose_axes(plot, &canvas.x, &canvas.y);
    bool has_crowd = false;
    draw_points(&canvas, plot, &has_crowd);
    for (size_t i = 0; i < canvas.x.tick_count; i++) {
        struct ipro_quantity tick = ipro_show_typed(plot->x_type, canvas.x.ticks[i]);
        write_at(&canvas, ROWS, ipro_axis_pixel(&canvas.x, canvas.x.ticks[i]) - (double)(strlen(tick.text) - 1) / 2,
                 tick.text);
    }
    fprintf(stream, "\n%s\n", plot->title);
    for (size_t row = 0; row < ROWS; row++) {
        struct ipro_quantity tick = {""};
        for (size_t i = 0; i < canvas.y.tick_count; i++)
            if ((size_t)ipro_axis_pixel(&canvas.y, canvas.y.ticks[i]) == row)
                tick = ipro_show_typed(plot->y_type, canvas.y.ticks[i]);
        fprintf(stream, "%*.*s %s", MARGIN, MARGIN, tick.text, *tick.text ? "┤" : "│");
        write_row(stream, &canvas, row);
    }
    fprintf(stream, "%*s", MARGIN + 2, "");
    write_row(stream, &canvas, ROWS);
    fprintf(stream, "%*s%s%s\n", MARGIN + 2, "", plot->x_title, has_crowd ? "; * is several" : "");
}
