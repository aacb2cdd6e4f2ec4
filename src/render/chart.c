/* SPDX-License-Identifier: MIT */
#include "render/chart.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum { ROWS = 6, STEPS = 8, LABEL_WIDTH = 8, LEAST_COLUMNS = 12 };

static double most_of(const struct ipro_chart *chart, size_t column, size_t columns)
{
    double most = 0;
    for (size_t i = column * chart->count / columns; i < (column + 1) * chart->count / columns; i++)
        most = fmax(most, chart->values[i]);
    return most;
}

void ipro_write_chart(FILE *stream, const struct ipro_chart *chart, size_t width)
{
    static const char *const blocks[STEPS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double top = most_of(chart, 0, 1);
    if (!(top > 0 && isfinite(top)) || width < LABEL_WIDTH + 2 + LEAST_COLUMNS)
        return;
    size_t columns = width - LABEL_WIDTH - 2 < chart->count ? width - LABEL_WIDTH - 2 : chart->count;
    fputc('\n', stream);
    for (int row = ROWS - 1; row >= 0; row--) {
        fprintf(stream, "%*.*s │", LABEL_WIDTH, LABEL_WIDTH, row == ROWS - 1 ? ipro_show_bytes(top).text : "");
        for (size_t column = 0, spaces = 0; column < columns; column++) {
            double steps = fmin(ceil(most_of(chart, column, columns) / top * ROWS * STEPS) - row * STEPS, STEPS);
            if (steps > 0)
                fprintf(stream, "%*s%s", (int)spaces, "", blocks[(int)steps]);
            spaces = steps > 0 ? 0 : spaces + 1;
        }
        fputc('\n', stream);
    }
    fprintf(stream, "%*s0 s%*s\n", LABEL_WIDTH + 2, "", (int)(columns - strlen("0 s")),
            ipro_show_seconds(chart->seconds).text);
}
