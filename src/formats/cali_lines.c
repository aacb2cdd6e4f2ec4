/* SPDX-License-Identifier: MIT */
#include "formats/cali_lines.h"

#include "base/text.h"
#include "formats/cost_tree.h"
#include "profile/merge_facts.h"
#include "profile/pop.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { NAME_ATTRIBUTE = 8, PROPERTY_ATTRIBUTE = 10, FIRST_OWN_NODE = 12 };
enum { AS_VALUE = 1, PROCESS_SCOPE = 12, THREAD_SCOPE = 20, SKIP_EVENTS = 64, NESTED = 256, GLOBAL = 512 };
enum { AGGREGATABLE = 2048 };

void ipro_cali_write_text(FILE *stream, const char *text)
{
    char *printable = ipro_text_printable(text);
    for (const char *at = printable; *at; at++) {
        if (strchr(",=\\", *at))
            fputc('\\', stream);
        fputc(*at, stream);
    }
    free(printable);
}

/* Python's reader strips each line, so a text that could be harmed by that does not come last. */
size_t ipro_cali_node(struct ipro_cali_lines *lines, size_t attribute, const char *data, size_t parent)
{
    bool is_in_usual_order = parent || (*data && isgraph((unsigned char)data[strlen(data) - 1]));
    fprintf(lines->stream, "__rec=node,id=%zu", lines->next_node);
    if (is_in_usual_order)
        fprintf(lines->stream, ",attr=%zu", attribute);
    fputs(",data=", lines->stream);
    ipro_cali_write_text(lines->stream, data);
    if (!is_in_usual_order)
        fprintf(lines->stream, ",attr=%zu", attribute);
    if (parent)
        fprintf(lines->stream, ",parent=%zu", parent);
    fputc('\n', lines->stream);
    return lines->next_node++;
}

static size_t write_properties(struct ipro_cali_lines *lines, int properties, size_t parent)
{
    return ipro_cali_node(lines, PROPERTY_ATTRIBUTE, ipro_show_exactly(properties).text, parent);
}

static const char *as_written(struct ipro_cali_lines *lines, const char *name)
{
    return ipro_intern_owned(&lines->strings, ipro_text_printable(name));
}

static bool is_taken(struct ipro_cali_lines *lines, const char *name)
{
    return IPRO_SET_FIND(lines->taken, as_written(lines, name));
}

static size_t write_name(struct ipro_cali_lines *lines, const char *name, size_t description)
{
    IPRO_SET_ADD(lines->taken, as_written(lines, name));
    return ipro_cali_node(lines, NAME_ATTRIBUTE, name, description);
}

void ipro_cali_begin(struct ipro_cali_lines *lines, FILE *stream)
{
    /* Hatchet and Caliper give these a meaning of their own. */
    static const char *const reserved[] = {"",
                                           "path",
                                           "nid",
                                           "node",
                                           "name",
                                           "profile",
                                           "rank",
                                           "spot.channel",
                                           "cali.attribute.name",
                                           "cali.attribute.type",
                                           "cali.attribute.prop"};
    *lines = (struct ipro_cali_lines){.stream = stream, .next_node = FIRST_OWN_NODE};
    IPRO_SET_INIT(lines->taken, text);
    for (size_t i = 0; i < IPRO_COUNT_OF(reserved); i++)
        IPRO_SET_ADD(lines->taken, as_written(lines, reserved[i]));
    size_t plain_text = write_properties(lines, SKIP_EVENTS, IPRO_CALI_STRING);
    lines->alias_attribute = write_name(lines, "attribute.alias", plain_text);
    lines->unit_attribute = write_name(lines, "attribute.unit", plain_text);
    lines->global_properties = write_properties(lines, GLOBAL | SKIP_EVENTS | PROCESS_SCOPE, IPRO_CALI_STRING);
}

size_t ipro_cali_attribute(struct ipro_cali_lines *lines, const char *name, enum ipro_cali_type type,
                           enum ipro_cali_role role, const char *alias, const char *unit)
{
    static const int properties[] = {[IPRO_CALI_PATH] = NESTED | THREAD_SCOPE,
                                     [IPRO_CALI_VALUE] = AS_VALUE | SKIP_EVENTS,
                                     [IPRO_CALI_METRIC] = AS_VALUE | SKIP_EVENTS | AGGREGATABLE};
    const char *heading = alias                                              ? alias
                          : strcmp(name, "sum#time.duration") == 0           ? "time"
                          : strcmp(name, "inclusive#sum#time.duration") == 0 ? "time (inc)"
                                                                             : name;
    if (is_taken(lines, name) || is_taken(lines, heading))
        return 0;
    IPRO_SET_ADD(lines->taken, as_written(lines, heading));
    size_t description = unit ? ipro_cali_node(lines, lines->unit_attribute, unit, type) : type;
    if (alias)
        description = ipro_cali_node(lines, lines->alias_attribute, alias, description);
    return write_name(lines, name, write_properties(lines, properties[role], description));
}

void ipro_cali_global(struct ipro_cali_lines *lines, const char *key, const char *text)
{
    if (!text)
        return;
    while (is_taken(lines, key))
        key = ipro_intern_format(&lines->strings, "ipro.%s", key);
    lines->last_global =
        ipro_cali_node(lines, write_name(lines, key, lines->global_properties), text, lines->last_global);
}

static void write_calipers_global(struct ipro_cali_lines *lines, const char *key, double number)
{
    if (isfinite(number) && !is_taken(lines, key))
        ipro_cali_global(lines, key, ipro_show_exactly(number).text);
}

/* The user's keys come first, and get their names without our prefix. */
void ipro_cali_end(struct ipro_cali_lines *lines, const struct ipro_profile *profile)
{
    for (int is_users = 1; is_users >= 0; is_users--) {
        for (size_t id = 1; id < profile->metadata.count; id++) {
            const struct ipro_metadata *fact = &profile->metadata.items[id];
            if (ipro_starts_with(fact->key, IPRO_USER_KEY_PREFIX) != is_users)
                continue;
            const char *bare = fact->key + (is_users ? strlen(IPRO_USER_KEY_PREFIX) : 0);
            ipro_cali_global(lines, is_taken(lines, bare) ? fact->key : bare,
                             fact->text ? fact->text : ipro_show_exactly(fact->number).text);
        }
    }
    write_calipers_global(lines, "mpi.world.size", ipro_profile_number(profile, IPRO_KEY_MPI_SIZE));
    write_calipers_global(lines, "launchdate", floor(ipro_profile_number(profile, IPRO_KEY_START_TIME)));
    char *notes = NULL;
    for (size_t id = 1; id < profile->notes.count; id++)
        ipro_append(&notes, " ", "%s", profile->notes.items[id].text);
    ipro_cali_global(lines, "ipro.notes", notes);
    free(notes);
    ipro_cali_global(lines, "ipro.version", IPRO_VERSION);
    fprintf(lines->stream, "__rec=globals,ref=%zu\n", lines->last_global);
    ipro_set_free(&lines->taken.set);
    ipro_strings_free(&lines->strings);
}
