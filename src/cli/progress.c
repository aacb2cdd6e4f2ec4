/* SPDX-License-Identifier: MIT */
#include "cli/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { BAR_WIDTH = 24 };

void ipro_show_bar(const char *before, size_t done, size_t all, const char *after)
{
    static bool is_shown;
    char bar[BAR_WIDTH + 1] = "";
    if (done < all) {
        memset(bar, '#', BAR_WIDTH * done / all);
        fprintf(stderr, "\r%s [%-*s] %s\x1b[K", before, BAR_WIDTH, bar, after);
    } else if (is_shown) {
        fputs("\r\x1b[K", stderr);
    }
    is_shown = done < all;
}
