/* SPDX-License-Identifier: MIT */
/* The suite's kernels and variants, by name. */
#include "kernels/suite.h"

#include <math.h>
#include <string.h>

const char *const ipro_variant_names[IPRO_VARIANTS] = {"Base_Seq", "Forall_Seq", "Base_OpenMP", "Forall_OpenMP"};

const char *const ipro_kernels_left_out[] = {"Apps_CONVECTION3DPA", "Apps_DIFFUSION3DPA", "Apps_EDGE3D", "Apps_ENERGY",
                                             "Apps_MASS3DEA",       "Apps_MASS3DPA",      NULL};

const struct ipro_kernel *ipro_kernel_at(size_t index)
{
    static const struct ipro_kernel *const groups[] = {ipro_stream_group,    ipro_basic_group,     ipro_lcals_group,
                                                       ipro_polybench_group, ipro_algorithm_group, ipro_apps_group,
                                                       ipro_comm_group};
    for (size_t group = 0; group < IPRO_COUNT_OF(groups); group++)
        for (const struct ipro_kernel *kernel = groups[group]; kernel->name; kernel++)
            if (index-- == 0)
                return kernel;
    return NULL;
}

bool ipro_word_means(const char *word, const char *name)
{
    size_t group = strcspn(name, "_");
    return strcasecmp(word, name) == 0 || strcasecmp(word, name + group + 1) == 0 ||
           (strlen(word) == group && strncasecmp(word, name, group) == 0);
}

double ipro_kernel_size(const struct ipro_kernel *kernel, const struct ipro_suite_options *options)
{
    /* At RAJAPerf's million, the products of matrices alone would take a minute. */
    const double usual = kernel->is_cubic ? 300 * 300 : 1e6;
    return options->size > 0 ? options->size : round(usual * (options->size_factor > 0 ? options->size_factor : 1));
}

void ipro_list_kernels(struct ipro_table *table, const struct ipro_suite_options *options)
{
    static const struct ipro_column columns[] = {
        {"kernel", "Kernel", IPRO_COLUMN_FUNCTION}, {"size", "Size", IPRO_COLUMN_COUNT},
        {"bytes", "Moves", IPRO_COLUMN_BYTES},      {"flops", "FLOPs", IPRO_COLUMN_AMOUNT},
        {"footprint", "Data", IPRO_COLUMN_BYTES},   {"repetitions", "Repetitions", IPRO_COLUMN_COUNT}};
    ipro_table_init(table, "kernel-list", columns, IPRO_COUNT_OF(columns));
    for (size_t i = 0; i < options->kernels.count; i++) {
        const struct ipro_kernel *kernel = &options->kernels.items[i];
        struct ipro_problem problem;
        ipro_problem_plan(&problem, kernel, ipro_kernel_size(kernel, options), NULL);
        ipro_table_add_row(table,
                           (struct ipro_cell[]){ipro_text(kernel->name), ipro_number(problem.items),
                                                ipro_number(problem.counts.bytes_read + problem.counts.bytes_written),
                                                ipro_number(problem.counts.flops), ipro_number(problem.footprint),
                                                ipro_number(kernel->repetitions)});
        ipro_problem_free(&problem);
    }
    char *names = NULL;
    for (const char *const *name = ipro_kernels_left_out; *name; name++)
        ipro_append(&names, ", ", "%s", *name);
    ipro_table_note(table, "Left out of RAJAPerf's: %s.", names);
    free(names);
}
