/* SPDX-License-Identifier: MIT */
#include "formats/read/cells.h"

#include <string.h>

void ipro_split_cells(char *line, char separator, ipro_cells *cells)
{
    cells->count = 0;
    for (char *at = line, end = separator; end; at++) {
        char *start = at, *to = at;
        for (bool is_quoted = false; *at && (is_quoted || *at != separator); at++) {
            if (*at == '"' && !(is_quoted && at[1] == '"'))
                is_quoted = !is_quoted;
            else if (at[0] == '\xc2' && at[1] == '\xa0') /* a no-break space */
                *to++ = *++at = ' ';
            else
                *to++ = *(at += *at == '"');
        }
        end = *at;
        while (to > start && (to[-1] == ' ' || to[-1] == '\t'))
            to--;
        *to = '\0';
        IPRO_PUSH(*cells, ipro_skip_blanks(start));
    }
    while (cells->count > 0 && !*cells->items[cells->count - 1])
        cells->count--;
}

static size_t length_of_mark(const char *text)
{
    static const char *const marks[] = {",", ".", " ", "'", "\xe2\x80\xaf", "\xe2\x80\x99", "\xa0"};
    for (size_t i = 0; i < IPRO_COUNT_OF(marks); i++)
        if (ipro_after((char *)text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

bool ipro_cell_number(const char *cell, bool is_whole, double *number)
{
    char plain[64], *to = plain;
    const char *point = NULL;
    if (strlen(cell) >= sizeof plain)
        return false;
    for (const char *at = cell; *at; at++)
        point = *at == '.' || *at == ',' ? at : point;
    if (point && (strchr(cell, *point) != point || (is_whole && strspn(point + 1, "0123456789") == 3 && !point[4])))
        point = NULL;
    for (const char *at = cell; *at;) {
        size_t mark = at == point ? 0 : length_of_mark(at);
        if (mark > 0 && strspn(at + mark, "0123456789") != 3)
            return false;
        if (mark == 0)
            *to++ = (char)(at == point ? '.' : *at);
        at += mark ? mark : 1;
    }
    *to = '\0';
    return ipro_parse_real(plain, number);
}
