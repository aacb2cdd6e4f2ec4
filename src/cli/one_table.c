/* SPDX-License-Identifier: MIT */
#include "cli/one_table.h"

#include "base/files.h"
#include "cli/shared.h"
#include "render/render.h"

#include <string.h>

bool ipro_is_for_people(const struct ipro_arguments *arguments)
{
    return ((const struct ipro_renderer *)ipro_option_choice(arguments, &ipro_option_format))->is_for_people;
}

int ipro_finish_with_table(const struct ipro_arguments *arguments, struct ipro_table *table)
{
    const struct ipro_renderer *renderer = ipro_option_choice(arguments, &ipro_option_format);
    const char *path = ipro_option_value(arguments, &ipro_option_output);
    struct ipro_output output;
    struct ipro_error error;
    int result = 0;
    if (!path || strcmp(path, "-") == 0) {
        renderer->render(table, stdout, ipro_output_width(stdout));
    } else if ((result = ipro_output_open(&output, path, &error)) == 0) {
        renderer->render(table, output.stream, ipro_output_width(output.stream));
        result = ipro_output_commit(&output, &error);
    }
    ipro_table_free(table);
    return result != 0 ? ipro_print_error(&error) : 0;
}
