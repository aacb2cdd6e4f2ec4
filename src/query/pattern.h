/* SPDX-License-Identifier: MIT */
/* Python's regular expressions, as re.match() takes them, without the parts that need backtracking. */
#ifndef IPRO_QUERY_PATTERN_H
#define IPRO_QUERY_PATTERN_H

#include <stdbool.h>

struct ipro_pattern;

/* NULL, with a constant text in `problem`, for one that is wrong or not supported. */
struct ipro_pattern *ipro_pattern_compile(const char *text, const char **problem);
/* From the start of the text, and not always to its end. */
bool ipro_pattern_matches(const struct ipro_pattern *pattern, const char *text);
/* Accepts NULL. */
void ipro_pattern_free(struct ipro_pattern *pattern);

#endif
