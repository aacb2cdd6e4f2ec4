/* SPDX-License-Identifier: MIT */
/* The grammar of a configuration, which is Caliper's: a list of `key`, `key=word` and `key(text)`.
 * A line's end also ends an item, and `#` starts a comment, so that a file reads the same. */
#ifndef IPRO_LIBIPRO_GRAMMAR_H
#define IPRO_LIBIPRO_GRAMMAR_H

#include <stdbool.h>

struct ipro_item {
    char *key;
    char *value; /* NULL for a bare key */
    bool has_parentheses;
};

struct ipro_item_list {
    const char *rest;
    const char *problem; /* why it stopped at `rest`, if that is not the end */
    struct ipro_item item;
};

/* Frees the item before, so a list must be read until this is false. A caller may take a text and leave NULL. */
bool ipro_item_next(struct ipro_item_list *list);

#endif
