/* SPDX-License-Identifier: MIT */
/* Between the parts of the reader of .cubex: the archive, its anchor.xml, and the values. */
#ifndef IPRO_FORMATS_READ_CUBE_H
#define IPRO_FORMATS_READ_CUBE_H

#include "formats/read/building.h"
#include "formats/read/xml.h"

struct ipro_cube_member {
    const char *name; /* key */
    size_t offset;
    size_t size;
};

/* In the document's order, from 1. */
struct ipro_cube_node {
    size_t parent, first_child, next;
    int64_t id;
    ipro_id stack;
};

struct ipro_cube {
    struct ipro_input *input;
    struct ipro_strings names;
    IPRO_SET(struct ipro_cube_member) members;
    struct ipro_xml xml;
    IPRO_VECTOR(struct ipro_cube_node) nodes;
    ipro_id *locations; /* by Id */
    size_t location_count;
};

/* Its size is 0 if there is none. */
struct ipro_cube_member ipro_cube_member(struct ipro_cube *cube, const char *name);
/* Reads the call tree and the system tree. */
int ipro_cube_read_trees(struct ipro_cube *cube);
int ipro_cube_read_metric(struct ipro_cube *cube, size_t element);

#define ipro_cube_bad_element(cube, element, ...) \
    (ipro_input_blame((cube)->input, "anchor.xml, line", (cube)->xml.elements.items[element].line, __VA_ARGS__), \
     -EINVAL)

#endif
