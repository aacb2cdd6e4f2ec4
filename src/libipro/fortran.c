/* SPDX-License-Identifier: MIT */
/* The procedures of ipro.f90. Fortran compilers on Linux add an underscore to a name, and pass each text's length
 * after all the other arguments. */
#include "libipro/library.h"

#include <ipro/ipro.h>
#include <stdlib.h>
#include <string.h>

#define PROCEDURE(result, name, ...) \
    IPRO_EXPORT result ipro_f_##name##_(__VA_ARGS__); \
    IPRO_EXPORT result ipro_f_##name##_(__VA_ARGS__)

/* Also without the NUL that some add out of habit. */
static size_t trimmed(const char *text, size_t length)
{
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\0'))
        length--;
    return length;
}

PROCEDURE(void, begin, const char *name, size_t length)
{
    if (IPRO_MAY_RECORD_)
        ipro_begin_sized(name, trimmed(name, length));
}

PROCEDURE(void, end, const char *name, size_t length)
{
    if (IPRO_MAY_RECORD_)
        ipro_end_sized(name, trimmed(name, length));
}

PROCEDURE(void, loop_begin, const char *name, size_t length)
{
    if (IPRO_MAY_RECORD_)
        ipro_loop_begin_sized(name, trimmed(name, length));
}

PROCEDURE(void, count, const char *name, const double *amount, size_t length)
{
    const struct ipro_recorder *recorder = ipro_library_recorder();
    if (recorder)
        recorder->count(name, trimmed(name, length), *amount);
}

PROCEDURE(void, work, const double *bytes, const double *flops, const double *items)
{
    IPRO_WORK(bytes ? *bytes : 0, flops ? *flops : 0, items ? *items : 0);
}

PROCEDURE(void, meta, const char *key, const char *text, size_t key_length, size_t text_length)
{
    ipro_library_describe(key, trimmed(key, key_length), text, trimmed(text, text_length), 0);
}

PROCEDURE(void, meta_number, const char *key, const double *number, size_t length)
{
    ipro_library_describe(key, trimmed(key, length), NULL, 0, *number);
}

#define DEFINE_KIND(kind, type) \
    PROCEDURE(void, count_##kind, const char *name, const type *amount, size_t length) \
    { \
        ipro_f_count_(name, &(double){(double)*amount}, length); \
    } \
    PROCEDURE(void, meta_##kind, const char *key, const type *number, size_t length) \
    { \
        ipro_f_meta_number_(key, &(double){(double)*number}, length); \
    }

DEFINE_KIND(integer, int)
DEFINE_KIND(long, long long)
DEFINE_KIND(single, float)

PROCEDURE(int, read, const char *name, struct ipro_figures *figures, size_t length)
{
    return ipro_read_sized(name, trimmed(name, length), figures, sizeof *figures);
}

PROCEDURE(int, configure, const char *configuration, size_t length)
{
    char *text = strndup(configuration, length);
    int result = text ? ipro_configure(text) : -1;
    free(text);
    return result;
}
