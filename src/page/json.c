/* SPDX-License-Identifier: MIT */
#include "page/json.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 32768 };

static void begin_value(struct ipro_json *json, const char *key)
{
    if (json->needs_comma)
        putc_unlocked(',', json->stream);
    json->needs_comma = true;
    if (key) {
        ipro_write_json_text(json->stream, key);
        putc_unlocked(':', json->stream);
    }
}

void ipro_json_open(struct ipro_json *json, const char *key, char bracket)
{
    begin_value(json, key);
    putc_unlocked(bracket, json->stream);
    json->needs_comma = false;
}

void ipro_json_close(struct ipro_json *json, char bracket)
{
    putc_unlocked(bracket, json->stream);
    json->needs_comma = true;
}

void ipro_json_verbatim(struct ipro_json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        ipro_write_json_text(json->stream, text);
    else
        fputs("null", json->stream);
}

void ipro_json_text(struct ipro_json *json, const char *key, const char *text)
{
    char *cut = text && strlen(text) > MOST_TEXT_BYTES ? ipro_format("%.*s [pruned]", MOST_TEXT_BYTES, text) : NULL;
    char *printable = text ? ipro_text_printable(cut ? cut : text) : NULL;
    ipro_json_verbatim(json, key, printable);
    free(printable);
    free(cut);
}

void ipro_json_owned_text(struct ipro_json *json, const char *key, char *text)
{
    ipro_json_text(json, key, text);
    free(text);
}

void ipro_json_rounded(struct ipro_json *json, const char *key, double number, int digits)
{
    begin_value(json, key);
    if (!isfinite(number))
        fputs("null", json->stream);
    else if (number == floor(number) && fabs(number) < 1e18)
        fprintf(json->stream, "%lld", (long long)number);
    else
        fprintf(json->stream, "%.*g", digits, number);
}
