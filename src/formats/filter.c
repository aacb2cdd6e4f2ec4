/* SPDX-License-Identifier: MIT */
/* The filter that the view `score` proposes: a response file for GCC. A filter at run time would save little, since
 * most of what a throttled call costs is calling the hooks at all. */
#include "formats/formats.h"

#include "profile/calls.h"

#include <string.h>

int ipro_filter_write(const struct ipro_profile *profile, ipro_id metric, FILE *stream, struct ipro_error *error)
{
    (void)metric;
    ipro_arcs functions = ipro_call_figures_load(profile, false);
    bool is_instrumented = false;
    for (size_t id = 1; id < functions.count; id++)
        is_instrumented |= functions.items[id].figures.timed_calls > 0;
    ipro_call_filter filter = ipro_call_filter_propose(profile, &functions);
    struct ipro_strings written = {0};
    for (size_t i = 0; i < filter.count; i++) {
        size_t known = written.count;
        const char *pattern = ipro_intern(&written, filter.items[i].pattern);
        if (written.count == known)
            continue;
        fputs("-finstrument-functions-exclude-function-list=", stream);
        /* A comma is escaped for the option, and that backslash again for the response file. */
        for (; *pattern; pattern++)
            fprintf(stream,
                    *pattern == ','                                ? "\\\\%c"
                    : *pattern <= ' ' || strchr("\\'\"", *pattern) ? "\\%c"
                                                                   : "%c",
                    *pattern);
        fputc('\n', stream);
    }
    ipro_strings_free(&written);
    ipro_call_filter_free(&filter);
    ipro_set_free(&functions.set);
    if (is_instrumented)
        return 0;
    return ipro_refuse(error, "build with -finstrument-functions, and use ipro run --calls",
                       "the profile has no timed calls to make a filter from");
}
