/* SPDX-License-Identifier: MIT */
/* The text of the files that the view `lines` names, the dearest first, as they are on this machine now. */
#include "page/parts.h"

#include "base/files.h"
#include "base/units.h"
#include "profile/merge_facts.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_BYTES = 4000000, MOST_FILES = 1000 };

/* NULL, with the reason in `*problem`. */
static char *read_text(const char *path, size_t room, struct stat *status, const char **problem)
{
    *problem = NULL;
    if (stat(path, status) != 0)
        *problem = strerror(errno);
    else if (!S_ISREG(status->st_mode))
        *problem = "it is no ordinary file";
    else if ((size_t)status->st_size > room)
        *problem = "pruned, since the page has no more room";
    if (*problem)
        return NULL;
    size_t size;
    char *text = ipro_read_file(AT_FDCWD, path, (size_t)status->st_size, &size);
    if (text && strlen(text) == size)
        return text;
    *problem = text ? "it is no text" : strerror(errno);
    free(text);
    return NULL;
}

static void write_file(struct ipro_json *json, const struct ipro_profile *profile, const char *path, size_t *room)
{
    struct stat status;
    const char *problem;
    char *text = read_text(path, *room, &status, &problem);
    ipro_json_open(json, NULL, '{');
    ipro_json_text(json, "path", path);
    ipro_json_verbatim(json, "text", text);
    ipro_json_text(json, "problem", problem);
    ipro_json_number(json, "isNewer",
                     text && (double)status.st_mtime > ipro_profile_number(profile, IPRO_KEY_START_TIME));
    ipro_json_close(json, '}');
    *room -= text ? strlen(text) : 0;
    free(text);
}

static void write_files(struct ipro_json *json, const struct ipro_profile *profile, const struct ipro_table *lines,
                        double scale)
{
    IPRO_SET(const char *) paths;
    ipro_set_init(&paths.set, sizeof *paths.items, sizeof *paths.items);
    for (size_t row = 0; row < ipro_table_row_count(lines); row++) {
        struct ipro_cell file = ipro_table_cell(lines, row, "file");
        if (file.kind == IPRO_CELL_TEXT)
            ipro_set_add(&paths.set, &file.text);
    }
    size_t room = ipro_scaled(MOST_BYTES, scale), limit = ipro_scaled(MOST_FILES, scale);
    for (size_t id = 1; id < paths.count && id <= limit; id++)
        write_file(json, profile, paths.items[id], &room);
    if (paths.count - 1 > limit)
        ipro_json_pruned(json, "The page has the text of the dearest %s of %s files.",
                         ipro_show_count((double)limit).text, ipro_show_count((double)paths.count - 1).text);
    ipro_set_free(&paths.set);
}

void ipro_page_sources(struct ipro_json *json, const struct ipro_page *page, double scale)
{
    struct ipro_table lines;
    ipro_json_number(json, "wereRequested", page->has_source_text);
    ipro_json_open(json, "files", '[');
    if (page->has_source_text && ipro_page_build_view(&lines, page, "lines", &(struct ipro_view_options){0})) {
        write_files(json, page->selection->profile, &lines, scale);
        ipro_table_free(&lines);
    }
    ipro_json_close(json, ']');
}
