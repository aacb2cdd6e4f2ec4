/* SPDX-License-Identifier: MIT */
#include "query/scanner.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_BYTES_QUOTED = 30 };

void ipro_scanner_init(struct ipro_scanner *scanner, const char *text)
{
    *scanner = (struct ipro_scanner){.text = text, .at = text};
    ipro_scan_past(scanner, 0);
}

void ipro_scanner_free(struct ipro_scanner *scanner)
{
    ipro_strings_free(&scanner->strings);
    free(scanner->remarks.items);
}

void ipro_scanner_remark(struct ipro_scanner *scanner, bool is_error, const char *at, const char *remedy,
                         const char *format, ...)
{
    if (scanner->has_failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = ipro_intern_owned(&scanner->strings, ipro_vformat(format, arguments));
    va_end(arguments);
    IPRO_PUSH(scanner->remarks, {at, cause, ipro_intern(&scanner->strings, remedy), is_error});
    scanner->has_failed = is_error;
    if (is_error)
        scanner->at += strlen(scanner->at);
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (unsigned char)character >= 0x80;
}

void ipro_scanner_expected(struct ipro_scanner *scanner, const char *what, const char *remedy)
{
    const char *end = scanner->at;
    if (!*end) {
        while (end > scanner->text && isspace((unsigned char)end[-1]))
            end--;
        ipro_scanner_fail(scanner, end, remedy, "expected %s, but it ends here", what);
        return;
    }
    do
        ipro_utf8_next(&end);
    while (is_in_word(*scanner->at) && is_in_word(*end) && end - scanner->at < MOST_BYTES_QUOTED);
    ipro_scanner_fail(scanner, scanner->at, remedy, "expected %s, not '%.*s'", what, (int)(end - scanner->at),
                      scanner->at);
}

void ipro_scan_past(struct ipro_scanner *scanner, size_t length)
{
    scanner->at += length;
    while (isspace((unsigned char)*scanner->at))
        scanner->at++;
}

bool ipro_scan_sign(struct ipro_scanner *scanner, const char *sign)
{
    if (!ipro_starts_with(scanner->at, sign))
        return false;
    ipro_scan_past(scanner, strlen(sign));
    return true;
}

bool ipro_scan_keyword(struct ipro_scanner *scanner, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncasecmp(scanner->at, keyword, length) != 0 || is_in_word(scanner->at[length]))
        return false;
    ipro_scan_past(scanner, length);
    return true;
}

const char *ipro_scan_word(struct ipro_scanner *scanner, const char *more)
{
    const char *start = scanner->at, *end = start;
    if (!is_in_word(*start) || isdigit((unsigned char)*start))
        return NULL;
    while (is_in_word(*end) || (*end && strchr(more, *end)))
        end++;
    ipro_scan_past(scanner, (size_t)(end - start));
    return ipro_intern_format(&scanner->strings, "%.*s", (int)(end - start), start);
}

const char *ipro_scan_quoted(struct ipro_scanner *scanner)
{
    const char *start = scanner->at, *at = start + 1;
    if (*start != '"' && *start != '\'')
        return NULL;
    IPRO_VECTOR(char) text = {0};
    for (; *at && *at != *start; at++) {
        at += *at == '\\' && at[1] && strchr("\\\"'", at[1]);
        IPRO_PUSH(text, *at);
    }
    IPRO_PUSH(text, '\0');
    if (*at)
        ipro_scan_past(scanner, (size_t)(at + 1 - start));
    else
        ipro_scanner_fail(scanner, start, NULL, "this quote is never closed");
    return ipro_intern_owned(&scanner->strings, text.items);
}

bool ipro_scan_number(struct ipro_scanner *scanner, double *number)
{
    const char *start = scanner->at, *digits = start + (*start == '-' || *start == '+');
    if (!isdigit((unsigned char)digits[*digits == '.']))
        return false;
    char *end;
    *number = strtod(start, &end);
    if (is_in_word(*end) || *end == '.' || start + strspn(start, "0123456789.eE+-") < end || !isfinite(*number))
        ipro_scanner_fail(scanner, start, "write it as 5, 0.25 or 1e-3, without a unit", "this is no number");
    else
        ipro_scan_past(scanner, (size_t)(end - start));
    return true;
}
