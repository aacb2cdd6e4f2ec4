/* SPDX-License-Identifier: MIT */
/* Another tool's file, in memory: unpacked, as UTF-8 if it is text, and with the ways to say what is wrong with it. */
#ifndef IPRO_FORMATS_READ_INPUT_H
#define IPRO_FORMATS_READ_INPUT_H

#include "base/error.h"
#include "profile/profile.h"

#define IPRO_MAX_INPUT_BYTES (UINT64_C(4) << 30)
enum { IPRO_MAX_INPUT_DEPTH = 65536, IPRO_MAX_INPUT_METRICS = 1024, IPRO_INPUT_HEAD_BYTES = 64 << 10 };

/* From malloc, with a NUL after the last. */
struct ipro_bytes {
    char *start;
    size_t size;
};

struct ipro_input {
    const char *path;
    const char *executable;  /* of the run, if the user named it */
    struct ipro_bytes bytes; /* a reader may write in them */
    struct ipro_profile *profile;
    struct ipro_error *error;
    size_t position; /* of the next line */
    size_t line;     /* the number of the last one given */
    size_t skipped_lines;
    size_t first_skipped_line;
};

/* To the end of `fd`. `expected` may be 0. */
int ipro_input_load(struct ipro_input *input, int fd, size_t expected);
bool ipro_is_gzip(const void *bytes, size_t size);
/* `packed` lies at `offset` in the input, and is gzip's or zlib's. */
int ipro_input_inflate(const struct ipro_input *input, const void *packed, size_t size, size_t offset,
                       struct ipro_bytes *plain);
/* Takes off a byte-order mark, and turns UTF-16 and the line ends of old Macs into what is usual. */
int ipro_input_decode(struct ipro_input *input);

/* The next line that is not blank, without white space at its end; NULL after the last. */
char *ipro_input_line(struct ipro_input *input, size_t *length);
/* Counts the last line for a warning. */
void ipro_input_skip(struct ipro_input *input);
/* These look at the first IPRO_INPUT_HEAD_BYTES. */
bool ipro_input_starts_with(const struct ipro_input *input, const char *text);
bool ipro_input_head_has(const struct ipro_input *input, const char *text);
bool ipro_input_has_line(const struct ipro_input *input, const char *start);
/* An input of its own over a copy of the head's whole lines. The caller frees its bytes. */
struct ipro_input ipro_input_head(const struct ipro_input *input);

void ipro_input_blame(const struct ipro_input *input, const char *unit, size_t place, const char *format, ...)
    IPRO_PRINTF(4, 5);
#define ipro_bad_line(input, ...) (ipro_input_blame(input, "line", (input)->line, __VA_ARGS__), -EINVAL)
#define ipro_bad_byte(input, offset, ...) (ipro_input_blame(input, "offset", offset, __VA_ARGS__), -EINVAL)
#define ipro_too_much(input, what, limit) \
    ipro_refuse((input)->error, "record a shorter or plainer run", "%s is past the limit of %ju %s", (input)->path, \
                (uintmax_t)(limit), what)

/* Each moves past what it reads. False, without moving, if that is no number or does not fit. */
static inline bool ipro_scan_decimal(char **text, uint64_t *number)
{
    char *at = *text;
    uint64_t sum = 0;
    for (; (unsigned)(*at - '0') < 10; at++)
        if (__builtin_mul_overflow(sum, 10u, &sum) || __builtin_add_overflow(sum, (unsigned)(*at - '0'), &sum))
            return false;
    if (at == *text)
        return false;
    *number = sum;
    *text = at;
    return true;
}

bool ipro_scan_hex(char **text, uint64_t *number);
/* Finite, and with a point. */
bool ipro_scan_real(char **text, double *number);
/* All of `text`, but for blanks around it. */
bool ipro_parse_real(const char *text, double *number);

static inline char *ipro_skip_blanks(char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* What follows `prefix`, or NULL if the text does not start so. */
static inline char *ipro_after(char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

/* Of `size` bytes, at most 8. */
uint64_t ipro_word_at(const void *bytes, size_t size, bool is_big_endian);

#endif
