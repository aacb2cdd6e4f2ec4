/* SPDX-License-Identifier: MIT */
/* The plots that are coloured tiles: heat maps and flame graphs. Blue is better, and orange worse. */
#include "render/plots.h"

#include "render/html.h"

#include <math.h>

enum { ROW = 18, NAMES_WIDTH = 260, COLUMN_TITLES = 20, LEAST_LABEL_PIXELS = 36, INSET = 3 };

static void draw_tile(FILE *stream, const struct ipro_tile *tile, double left, double top, double width)
{
    fputs("<g>", stream);
    ipro_html_element(stream, "title", "", tile->tip);
    double strength = isnan(tile->heat) ? 0 : fmin(fabs(tile->heat), 1) * (tile->is_pale ? 0.15 : 0.75);
    const char *classes[] = {isnan(tile->heat) ? "absent" : "even", tile->heat > 0 ? "worse" : "better"};
    for (int layer = 0; layer < (strength > 0 ? 2 : 1); layer++)
        fprintf(stream, "<rect class=\"%s\" x=\"%.2f\" y=\"%.0f\" width=\"%.2f\" height=\"%d\" fill-opacity=\"%.2f\"/>",
                classes[layer], left, top, width > 3 ? width - 1 : width, ROW - 1, layer ? strength : 1);
}

static uint32_t rows_of(const struct ipro_plot *plot)
{
    uint32_t rows = 0;
    for (size_t i = 0; i < plot->tiles.count; i++)
        rows = plot->tiles.items[i].row >= rows ? plot->tiles.items[i].row + 1 : rows;
    return rows;
}

void ipro_draw_heat(FILE *stream, const struct ipro_plot *plot)
{
    const double room = IPRO_WHOLE_PLOT - NAMES_WIDTH,
                 head = plot->tiles.items[0].width * room >= LEAST_LABEL_PIXELS ? COLUMN_TITLES : 0;
    ipro_svg_begin(stream, plot, IPRO_WHOLE_PLOT, head + rows_of(plot) * ROW);
    for (const struct ipro_tile *tile = plot->tiles.items; tile < plot->tiles.items + plot->tiles.count; tile++) {
        double left = NAMES_WIDTH + tile->left * room, top = head + tile->row * ROW;
        if (tile->left == 0)
            ipro_svg_text(stream, NAMES_WIDTH - 8, top + ROW - 5, "end", NAMES_WIDTH - 8, tile->name);
        if (tile->row == 0 && head > 0)
            ipro_svg_text(stream, left + tile->width * room / 2, head - 6, "middle", tile->width * room - INSET,
                          tile->column);
        draw_tile(stream, tile, left, top, tile->width * room);
        fputs("</g>\n", stream);
    }
    fputs("</svg>\n", stream);
}

void ipro_draw_flames(FILE *stream, const struct ipro_plot *plot)
{
    ipro_svg_begin(stream, plot, IPRO_WHOLE_PLOT, rows_of(plot) * ROW);
    for (const struct ipro_tile *tile = plot->tiles.items; tile < plot->tiles.items + plot->tiles.count; tile++) {
        double left = tile->left * IPRO_WHOLE_PLOT, width = tile->width * IPRO_WHOLE_PLOT;
        draw_tile(stream, tile, left, tile->row * ROW, width);
        if (width >= LEAST_LABEL_PIXELS + 2 * INSET)
            ipro_svg_text(stream, left + INSET, tile->row * ROW + ROW - 5, "start", width - 2 * INSET, tile->name);
        fputs("</g>\n", stream);
    }
    fputs("</svg>\n", stream);
}
