/* SPDX-License-Identifier: MIT */
#include "sweep/log.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

enum { TAIL_BYTES = 64 << 10, QUOTED_LINES = 6, QUOTED_BYTES = 300 };

static char *read_tail(const char *path)
{
    char *tail = ipro_alloc(TAIL_BYTES + 1, 1);
    FILE *log = fopen(path, "re");
    if (!log)
        return tail;
    if (fseek(log, -TAIL_BYTES, SEEK_END) != 0)
        rewind(log);
    for (size_t i = fread(tail, 1, TAIL_BYTES, log); i-- > 0;)
        tail[i] = tail[i] ? tail[i] : ' ';
    fclose(log);
    return tail;
}

void ipro_sweep_log_quote(const char *path, bool has_summary, FILE *stream)
{
    char *tail = read_tail(path), *rest = tail;
    IPRO_VECTOR(const char *) lines = {0};
    bool is_past_program = false;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        bool is_ours = ipro_starts_with(line, "ipro: ");
        if (is_ours && has_summary && !is_past_program)
            is_past_program = true;
        else if (*line && (is_ours || !is_past_program)) /* a gate gives its reason after the summary */
            IPRO_PUSH(lines, line);
    }
    for (size_t i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0; i < lines.count; i++) {
        char *start = ipro_format("%.*s", QUOTED_BYTES, lines.items[i]), *printable = ipro_text_printable(start);
        fprintf(stream, "  | %s\n", printable);
        free(printable);
        free(start);
    }
    free(lines.items);
    free(tail);
}
