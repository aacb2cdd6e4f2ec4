/* SPDX-License-Identifier: MIT */
#include "libipro/grammar.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define LINE_ENDS "\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *after_separators(const char *text)
{
    for (;;) {
        text += strspn(text, BLANKS LINE_ENDS ",");
        if (*text == '#')
            text += strcspn(text, LINE_ENDS);
        else if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            text += strlen(BYTE_ORDER_MARK);
        else
            return text;
    }
}

static char *take_word(struct ipro_item_list *list)
{
    const char *text = list->rest + strspn(list->rest, BLANKS);
    char *word = malloc(strlen(text) + 1), *to = word;
    bool is_quoted = false;
    for (; word && *text && (is_quoted || !strchr(BLANKS LINE_ENDS ",=()", *text)); text++) {
        if (*text == '"')
            is_quoted = !is_quoted;
        else
            *to++ = *(*text == '\\' && text[1] ? ++text : text);
    }
    if (!word || is_quoted) {
        list->problem = word ? "a quote is not closed" : "there is no memory left";
        free(word);
        return NULL;
    }
    *to = '\0';
    list->rest = text + strspn(text, BLANKS);
    return word;
}

static char *take_enclosed(struct ipro_item_list *list)
{
    const char *start = list->rest + 1, *text = start;
    bool is_quoted = false;
    for (int depth = 1; *text; text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (*text == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && *text == '#' && strchr(BLANKS LINE_ENDS, text[-1]))
            text += strcspn(text, LINE_ENDS) - 1;
        else if (!is_quoted && (depth += (*text == '(') - (*text == ')')) == 0)
            break;
    }
    char *enclosed = *text ? strndup(start, (size_t)(text - start)) : NULL;
    if (enclosed)
        list->rest = text + 1 + strspn(text + 1, BLANKS);
    else
        list->problem = "a parenthesis is not closed";
    return enclosed;
}

static void clear(struct ipro_item *item)
{
    free(item->key);
    free(item->value);
    *item = (struct ipro_item){0};
}

bool ipro_item_next(struct ipro_item_list *list)
{
    struct ipro_item *item = &list->item;
    clear(item);
    list->rest = after_separators(list->rest);
    if (!*list->rest || list->problem)
        return false;
    item->key = take_word(list);
    item->has_parentheses = item->key && *list->rest == '(';
    if (item->has_parentheses) {
        item->value = take_enclosed(list);
    } else if (item->key && *list->rest == '=') {
        list->rest++;
        item->value = take_word(list);
    }
    if (item->key && !list->problem && (!item->key[0] || !strchr(LINE_ENDS ",#", *list->rest)))
        list->problem = item->key[0] ? "a comma is missing, or a word needs quotes" : "a name is missing";
    if (list->problem)
        clear(item);
    return !list->problem;
}
