/* SPDX-License-Identifier: MIT */
/* The pieces of an HTML document, for one table and for the whole page. */
#ifndef IPRO_RENDER_HTML_H
#define IPRO_RENDER_HTML_H

#include "base/table.h"

#include <stdio.h>

/* Fit for an element's text and for a quoted attribute. */
void ipro_html_text(FILE *stream, const char *text);
/* `attributes` is markup, and `text` is not. */
void ipro_html_element(FILE *stream, const char *tag, const char *attributes, const char *text);

/* The browser is told to fetch nothing, and to run only the script with this SHA-256, in base 64; with NULL, none. */
void ipro_html_begin(FILE *stream, const char *title, const char *script_hash);
void ipro_html_end(FILE *stream);

void ipro_html_rows(FILE *stream, const struct ipro_table *table);
/* A whole document, with their plots. */
void ipro_html_tables(FILE *stream, const struct ipro_table *tables, size_t count);

#endif
