/* SPDX-License-Identifier: MIT */
/* Score-P's .cubex, a tar archive. Its writer gets the checksums wrong, which libraries for tar refuse. */
#include "formats/read/cube.h"
#include "formats/read/readers.h"

#include <string.h>

enum { BLOCK_BYTES = 512, NAME_BYTES = 100, SIZE_AT = 124, SIZE_BYTES = 12, MAGIC_AT = 257 };

bool ipro_cubex_sniff(const struct ipro_input *input)
{
    return input->bytes.size >= BLOCK_BYTES && ipro_after(input->bytes.start + MAGIC_AT, "ustar");
}

static int list_members(struct ipro_cube *cube)
{
    const struct ipro_input *input = cube->input;
    for (size_t at = 0; at < input->bytes.size && input->bytes.start[at];) {
        char *header = input->bytes.start + at, digits[SIZE_BYTES + 1] = "", *end;
        if (input->bytes.size - at < BLOCK_BYTES)
            return ipro_bad_byte(input, at, "the archive ends within a header");
        size_t size = strtoull(memcpy(digits, header + SIZE_AT, SIZE_BYTES), &end, 8);
        const char *name =
            ipro_intern_format(&cube->names, "%.*s", NAME_BYTES - 2, header + (ipro_after(header, "./") ? 2 : 0));
        if (end == digits || size > input->bytes.size - (at += BLOCK_BYTES))
            return ipro_bad_byte(input, at, "the archive ends within '%s'", name);
        IPRO_SET_ADD(cube->members, name, at, size);
        at += (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    }
    return 0;
}

struct ipro_cube_member ipro_cube_member(struct ipro_cube *cube, const char *name)
{
    return cube->members.items[IPRO_SET_FIND(cube->members, .name = ipro_intern(&cube->names, name))];
}

/* Cube writes this one attribute without quotes. */
static void blank_unquoted_attributes(char *text)
{
    static const char name[] = " cubeplaggrtype=";
    while ((text = strstr(text + 1, name)))
        if (!strchr("\"'", text[strlen(name)]))
            memset(text, ' ', strcspn(text, "/>"));
}

static int read_anchor(struct ipro_cube *cube)
{
    const struct ipro_input *input = cube->input;
    struct ipro_cube_member member = ipro_cube_member(cube, "anchor.xml");
    const char *start = input->bytes.start + member.offset;
    struct ipro_bytes text = {0};
    if (member.size == 0)
        return ipro_bad_byte(input, input->bytes.size, "the archive has no anchor.xml, which comes last in a .cubex");
    int result =
        ipro_is_gzip(start, member.size) ? ipro_input_inflate(input, start, member.size, member.offset, &text) : 0;
    if (result != 0)
        return result;
    if (!text.start)
        text = (struct ipro_bytes){memcpy(ipro_alloc(member.size + 1, 1), start, member.size), member.size};
    if (*text.start)
        blank_unquoted_attributes(text.start);
    result = ipro_xml_parse(&cube->xml, input, "anchor.xml", text);
    free(text.start);
    return result;
}

static int read_facts_and_metrics(struct ipro_cube *cube)
{
    const struct ipro_xml *xml = &cube->xml;
    int result = 0;
    for (size_t element = 1; result == 0 && element < xml->elements.count; element++) {
        const char *key = ipro_xml_attribute(xml, element, "key"), *value = ipro_xml_attribute(xml, element, "value");
        if (key && value && xml->elements.items[element].parent == 1)
            ipro_set_fact(cube->input->profile, key, value);
        if (key && value && strcmp(key, "CLUSTERING") == 0 && strcmp(value, "ON") == 0)
            return ipro_refuse(cube->input->error, "run Score-P with SCOREP_PROFILING_ENABLE_CLUSTERING=false",
                               "%s has clustered iterations, which ipro cannot read", cube->input->path);
        if (ipro_xml_is(xml, element, "metric"))
            result = ipro_cube_read_metric(cube, element);
    }
    return result;
}

static void finish(struct ipro_cube *cube)
{
    struct ipro_profile *profile = cube->input->profile;
    ipro_id time = ipro_profile_find_metric(profile, "time");
    ipro_make_main_metric(profile, time);
    ipro_profile_set_text(profile, IPRO_KEY_STACKS, IPRO_STACKS_ARE_REGIONS);
    for (size_t node = 1;
         node < cube->nodes.count && profile->metrics.count > 1 && ipro_metric_adds_up(&profile->metrics.items[1]);
         node++)
        ipro_add_value(profile, cube->nodes.items[node].stack, *cube->locations, 1, 0); /* so that each has a row */
    if (time && ipro_metric_adds_up(&profile->metrics.items[1]))
        ipro_add_stacks_as_regions(profile,
                                   (struct ipro_region_metrics){1, ipro_profile_find_metric(profile, "visits"),
                                                                ipro_profile_find_metric(profile, "min_time"),
                                                                ipro_profile_find_metric(profile, "max_time")});
}

int ipro_cubex_read(struct ipro_input *input)
{
    struct ipro_cube cube = {.input = input};
    IPRO_SET_INIT(cube.members, name);
    int result = list_members(&cube);
    if (result == 0 && (result = read_anchor(&cube)) == 0 && (result = ipro_cube_read_trees(&cube)) == 0 &&
        (result = read_facts_and_metrics(&cube)) == 0)
        finish(&cube);
    ipro_xml_free(&cube.xml);
    ipro_set_free(&cube.members.set);
    ipro_strings_free(&cube.names);
    free(cube.nodes.items);
    free(cube.locations);
    return result;
}
