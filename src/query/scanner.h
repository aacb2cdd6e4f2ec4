/* SPDX-License-Identifier: MIT */
/* Reading a query or an expression, and remarking on places in it. After the first error nothing more is taken, so a
 * parser need not check each step. */
#ifndef IPRO_QUERY_SCANNER_H
#define IPRO_QUERY_SCANNER_H

#include "base/strings.h"

#include <stdbool.h>

struct ipro_remark {
    const char *at; /* in the text */
    const char *cause;
    const char *remedy; /* may be NULL */
    bool is_error;
};

struct ipro_scanner {
    const char *text;
    const char *at; /* never at a space */
    struct ipro_strings strings;
    IPRO_VECTOR(struct ipro_remark) remarks;
    bool has_failed;
};

/* `text` must outlive it. */
void ipro_scanner_init(struct ipro_scanner *scanner, const char *text);
void ipro_scanner_free(struct ipro_scanner *scanner);

void ipro_scanner_remark(struct ipro_scanner *scanner, bool is_error, const char *at, const char *remedy,
                         const char *format, ...) IPRO_PRINTF(5, 6);
#define ipro_scanner_fail(scanner, ...) ipro_scanner_remark(scanner, true, __VA_ARGS__)
#define ipro_scanner_warn(scanner, ...) ipro_scanner_remark(scanner, false, __VA_ARGS__)
/* Fails with what was expected, and what is there instead. */
void ipro_scanner_expected(struct ipro_scanner *scanner, const char *what, const char *remedy);

/* Each moves on only if it finds its kind. Texts are the scanner's, and NULL for none. */
void ipro_scan_past(struct ipro_scanner *scanner, size_t length);
bool ipro_scan_sign(struct ipro_scanner *scanner, const char *sign);
/* A whole word, in either case. */
bool ipro_scan_keyword(struct ipro_scanner *scanner, const char *keyword);
/* Letters, digits and underscores, and after the first also any of `more`. */
const char *ipro_scan_word(struct ipro_scanner *scanner, const char *more);
/* In single or double quotes. A backslash is dropped only before a quote or a backslash. */
const char *ipro_scan_quoted(struct ipro_scanner *scanner);
/* Decimal, with a sign or without. */
bool ipro_scan_number(struct ipro_scanner *scanner, double *number);

#endif
