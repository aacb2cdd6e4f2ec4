/* SPDX-License-Identifier: MIT */
/* Turns a module's addresses into functions, inlined calls and lines. */
#ifndef IPRO_CODE_NAMING_H
#define IPRO_CODE_NAMING_H

#include "code/binary.h"
#include "code/debug_info.h"

struct ipro_named_frame {
    const char *function;
    struct ipro_source_line declared;
    struct ipro_source_line source;
    const char *optimisation;
};

struct ipro_naming {
    /* Those of address i run from first[i] up to first[i + 1]: its function, and then what was inlined into it. */
    IPRO_VECTOR(struct ipro_named_frame) frames;
    size_t *first;
    const char *compilers;
    const char *detail; /* how well the module could be named */
};

struct ipro_naming_request {
    const struct ipro_binary *binary; /* NULL when the file is not to be had */
    const char *module_name;          /* a function without a symbol is named "module+0xstart" */
    struct ipro_addresses addresses;
    /* Compressed DWARF must be inflated whole, however few addresses are wanted. More than this is left unread. */
    double max_inflated_bytes;
};

/* Texts go into `strings`. */
void ipro_name_addresses(struct ipro_naming *naming, const struct ipro_naming_request *request,
                         struct ipro_strings *strings);
void ipro_naming_free(struct ipro_naming *naming);

#endif
