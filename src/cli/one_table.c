/* SPDX-License-Identifier: MIT */
#include "cli/one_table.h"

#include "base/files.h"
#include "cli/shared.h"

#include <string.h>

bool ipro_is_for_people(const struct ipro_arguments *arguments)
{
    return ((const struct ipro_renderer *)ipro_option_choice(arguments, &ipro_option_format))->is_for_people;
}

ipro_render_function *ipro_chosen_renderer(const struct ipro_arguments *arguments)
{
    return ((const struct ipro_renderer *)ipro_option_choice(arguments, &ipro_option_format))->render;
}

int ipro_check_table_name(const char *path, struct ipro_error *error)
{
    if (path && ipro_ends_with(path, ".ipro"))
        return ipro_refuse(error, "name another file with -o", "%s is a name for a profile, and this is a table", path);
    return 0;
}

int ipro_write_table(const struct ipro_table *table, ipro_render_function *render, const char *path,
                     struct ipro_error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        render(table, stdout, ipro_output_width(stdout));
        return 0;
    }
    struct ipro_output output;
    int result = ipro_check_table_name(path, error);
    if (result != 0 || (result = ipro_output_open(&output, path, error)) != 0)
        return result;
    render(table, output.stream, ipro_output_width(output.stream));
    return ipro_output_commit(&output, error);
}

int ipro_finish_with_table(const struct ipro_arguments *arguments, struct ipro_table *table)
{
    struct ipro_error error;
    int result = ipro_write_table(table, ipro_chosen_renderer(arguments),
                                  ipro_option_value(arguments, &ipro_option_output), &error);
    ipro_table_free(table);
    return result != 0 ? ipro_print_error(&error) : 0;
}
