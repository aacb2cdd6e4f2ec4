/* SPDX-License-Identifier: MIT */
/* Streams compact JSON. Each `key` is NULL inside an array. */
#ifndef IPRO_PAGE_JSON_H
#define IPRO_PAGE_JSON_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdio.h>

struct ipro_json {
    FILE *stream;
    bool needs_comma;
    IPRO_VECTOR(char *) pruned; /* sentences for the reader */
};

/* `bracket` is one of {[ or ]}. */
void ipro_json_open(struct ipro_json *json, const char *key, char bracket);
void ipro_json_close(struct ipro_json *json, char bracket);

/* As people may see it: printable, and cut if it is absurdly long. NULL gives null. */
void ipro_json_text(struct ipro_json *json, const char *key, const char *text);
/* The same, and frees `text`. */
void ipro_json_owned_text(struct ipro_json *json, const char *key, char *text);
/* Whole, with its tabs and line ends. */
void ipro_json_verbatim(struct ipro_json *json, const char *key, const char *text);

/* A whole number keeps all its digits. What is not finite gives null. */
void ipro_json_rounded(struct ipro_json *json, const char *key, double number, int digits);
#define ipro_json_number(json, key, number) ipro_json_rounded(json, key, (double)(number), 7)

#define ipro_json_pruned(json, ...) IPRO_PUSH((json)->pruned, ipro_format(__VA_ARGS__))

#endif
