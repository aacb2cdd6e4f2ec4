/* SPDX-License-Identifier: MIT */
#include "formats/picture.h"

#include "base/fit.h"
#include "base/text.h"

#include <string.h>

enum { COMMAND_WIDTH = 90, METRIC_WIDTH = 30 };

struct ipro_quantity ipro_show_metric(const struct ipro_profile *profile, ipro_id metric, double amount)
{
    const char *unit = profile->metrics.items[metric].unit;
    return strcmp(unit, "s") == 0       ? ipro_show_seconds(amount)
           : strcmp(unit, "bytes") == 0 ? ipro_show_bytes(amount)
                                        : ipro_show_amount(amount);
}

static char *fitted(const char *text, size_t width)
{
    char *printable = ipro_text_printable(text);
    ipro_text_fit(printable, width, false);
    return printable;
}

char *ipro_picture_title(const struct ipro_profile *profile, ipro_id metric, double whole)
{
    const char *command = ipro_profile_text(profile, "command"), *name = profile->metrics.items[metric].name;
    char *title = command ? fitted(command, COMMAND_WIDTH) : NULL;
    char *what = fitted(strcmp(name, IPRO_METRIC_CPU_TIME) == 0 ? "CPU time" : name, METRIC_WIDTH);
    if (whole > 0)
        ipro_append(&title, ": ", "%s of %s", ipro_show_metric(profile, metric, whole).text, what);
    else
        ipro_append(&title, ": ", "no stack has any %s", what);
    free(what);
    return title;
}
