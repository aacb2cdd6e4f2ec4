/* SPDX-License-Identifier: MIT */
/* XML as a tree, through Expat. */
#ifndef IPRO_FORMATS_READ_XML_H
#define IPRO_FORMATS_READ_XML_H

#include "formats/read/input.h"

/* Elements are in the document's order. 0 is none, and the parent of the root. */
struct ipro_xml_element {
    const char *name;
    const char *text;
    size_t first_attribute, attribute_count;
    size_t parent, first_child, next, line;
};

struct ipro_xml {
    IPRO_VECTOR(struct ipro_xml_element) elements;
    IPRO_VECTOR(const char *) attributes; /* names and values in turn */
    struct ipro_strings strings;
};

extern const bool ipro_xml_is_built_in;

/* `part` names the text within the input, or is NULL. The tree must be freed after a failure too. */
int ipro_xml_parse(struct ipro_xml *xml, const struct ipro_input *input, const char *part, struct ipro_bytes text);
void ipro_xml_free(struct ipro_xml *xml);

bool ipro_xml_is(const struct ipro_xml *xml, size_t element, const char *name);
/* These give NULL, or IPRO_UNKNOWN, where there is none. */
const char *ipro_xml_attribute(const struct ipro_xml *xml, size_t element, const char *name);
const char *ipro_xml_child_text(const struct ipro_xml *xml, size_t element, const char *name);
int64_t ipro_xml_count(const char *text);

#endif
