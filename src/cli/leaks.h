/* SPDX-License-Identifier: MIT */
/* The options about leaks, which run and report share. */
#ifndef IPRO_CLI_LEAKS_H
#define IPRO_CLI_LEAKS_H

#include "cli/command.h"
#include "profile/suppressions.h"

extern const struct ipro_option ipro_option_suppress, ipro_option_suppressions, ipro_option_fail_on_leak;

#define IPRO_LEAK_OPTIONS &ipro_option_fail_on_leak, &ipro_option_suppress, &ipro_option_suppressions

/* Free them in either case. */
int ipro_gather_suppressions(const struct ipro_arguments *arguments, struct ipro_suppressions *suppressions,
                             struct ipro_error *error);
/* The exit status that --fail-on-leak asks for, after saying why. */
int ipro_check_leaks(const struct ipro_profile *profile);

#endif
