/* SPDX-License-Identifier: MIT */
/* A metric's index names rows by their places in a walk of the call tree, and its data has a value for each location.
 */
#include "formats/read/cube.h"

#include <math.h>
#include <string.h>

enum { ORDER_AT = 11, KIND_AT = 17, INDEX_HEADER_BYTES = 18, SPARSE = 1, DENSE = 3, BLOCK_ENTRY_BYTES = 24 };

static const struct type {
    const char *names;
    size_t bytes;
    enum { REAL, SIGNED, UNSIGNED } kind;
    const char *combine;
} types[] = {
    {",DOUBLE,FLOAT,", 8, REAL, "sum"},
    {",MINDOUBLE,", 8, REAL, "min"},
    {",MAXDOUBLE,", 8, REAL, "max"},
    {",INT64,INTEGER,SIGNED INTEGER,", 8, SIGNED, "sum"},
    {",UINT64,UNSIGNED INTEGER,", 8, UNSIGNED, "sum"},
    {",INT32,INT,SIGNED INT,", 4, SIGNED, "sum"},
    {",UINT32,UNSIGNED INT,", 4, UNSIGNED, "sum"},
    {",INT16,SHORT INT,SIGNED SHORT INT,", 2, SIGNED, "sum"},
    {",UINT16,UNSIGNED SHORT INT,", 2, UNSIGNED, "sum"},
    {",INT8,", 1, SIGNED, "sum"},
    {",UINT8,CHAR,", 1, UNSIGNED, "sum"},
};

struct metric {
    struct ipro_cube *cube;
    const struct type *type;
    const char *order;
    ipro_id id;
    double divisor;
    bool is_big_endian;
    IPRO_VECTOR(size_t) listed; /* the nodes that have rows, in the order of those */
    const char **rows;          /* by node */
    IPRO_VECTOR(char *) inflated;
};

/* For an inclusive metric, a node's children are all numbered before any of them is entered. */
static size_t *nodes_by_position(const struct ipro_cube *cube, const char *order)
{
    const struct ipro_cube_node *nodes = cube->nodes.items;
    size_t count = cube->nodes.count - 1, *found = ipro_alloc(count, sizeof *found), position = 0;
    for (size_t node = 1; node <= count; node++) {
        if (strcmp(order, "SIMPLE") == 0 && (uint64_t)nodes[node].id < count)
            found[nodes[node].id] = node;
        else if (strcmp(order, "EXCLUSIVE") == 0 || (strcmp(order, "INCLUSIVE") == 0 && !nodes[node].parent))
            found[position++] = node;
        for (size_t child = nodes[node].first_child; child && strcmp(order, "INCLUSIVE") == 0;
             child = nodes[child].next)
            found[position++] = child;
    }
    return found;
}

static int read_index(struct metric *metric, struct ipro_cube_member member)
{
    const struct ipro_input *input = metric->cube->input;
    char *bytes = input->bytes.start + member.offset;
    size_t nodes = metric->cube->nodes.count - 1, count = nodes;
    if (member.size < INDEX_HEADER_BYTES || !ipro_after(bytes, "CUBEX.INDEX") ||
        (bytes[KIND_AT] != SPARSE && bytes[KIND_AT] != DENSE))
        return ipro_bad_byte(input, member.offset, "a metric's index is missing or damaged");
    metric->is_big_endian = bytes[ORDER_AT] == 0;
    const char *list = bytes[KIND_AT] == SPARSE ? bytes + INDEX_HEADER_BYTES + 4 : NULL;
    if (list && (member.size < INDEX_HEADER_BYTES + 4 || (count = ipro_word_at(list - 4, 4, metric->is_big_endian)) >
                                                             (member.size - INDEX_HEADER_BYTES - 4) / 4))
        return ipro_bad_byte(input, member.offset, "%s is cut short", member.name);
    size_t *node_at = nodes_by_position(metric->cube, metric->order);
    for (size_t i = 0, position;
         i < count && (position = list ? ipro_word_at(list + 4 * i, 4, metric->is_big_endian) : i) < nodes &&
         node_at[position];
         i++)
        IPRO_PUSH(metric->listed, node_at[position]);
    free(node_at);
    return metric->listed.count == count
               ? 0
               : ipro_bad_byte(input, member.offset, "%s names a call that is not in the tree", member.name);
}

static int inflate_rows(struct metric *metric, struct ipro_cube_member member, size_t row_bytes)
{
    const struct ipro_input *input = metric->cube->input;
    size_t table = strlen("ZCUBEX.DATA") + 8, blocks = table + metric->listed.count * BLOCK_ENTRY_BYTES;
    const char *bytes = input->bytes.start + member.offset;
    if (member.size < blocks)
        return ipro_bad_byte(input, member.offset, "%s is cut short", member.name);
    if (metric->listed.count > IPRO_MAX_INPUT_BYTES / row_bytes)
        return ipro_too_much(input, "GiB for a metric", IPRO_MAX_INPUT_BYTES >> 30);
    for (size_t i = 0; i < metric->listed.count; i++) {
        size_t at = ipro_word_at(bytes + table + i * BLOCK_ENTRY_BYTES + 8, 8, metric->is_big_endian);
        size_t size = ipro_word_at(bytes + table + i * BLOCK_ENTRY_BYTES + 16, 8, metric->is_big_endian);
        struct ipro_bytes row;
        if (size == 0)
            continue;
        if (at > member.size - blocks || size > member.size - blocks - at)
            return ipro_bad_byte(input, member.offset, "%s is cut short", member.name);
        int result = ipro_input_inflate(input, bytes + blocks + at, size, member.offset + blocks + at, &row);
        if (result != 0)
            return result;
        IPRO_PUSH(metric->inflated, row.start);
        if (row.size != row_bytes)
            return ipro_bad_byte(input, member.offset + blocks + at, "a row of %s has the wrong length", member.name);
        metric->rows[metric->listed.items[i]] = row.start;
    }
    return 0;
}

static int find_rows(struct metric *metric, struct ipro_cube_member member)
{
    const struct ipro_input *input = metric->cube->input;
    char *bytes = input->bytes.start + member.offset, *rows = ipro_after(bytes, "CUBEX.DATA");
    size_t row_bytes = metric->cube->location_count * metric->type->bytes;
    if (member.size > 0 && ipro_after(bytes, "ZCUBEX.DATA"))
        return inflate_rows(metric, member, row_bytes);
    if (!rows || member.size != (size_t)(rows - bytes) + metric->listed.count * row_bytes)
        return ipro_bad_byte(input, member.offset, "a metric's data is missing, or does not fit its index");
    for (size_t i = 0; i < metric->listed.count; i++)
        metric->rows[metric->listed.items[i]] = rows + i * row_bytes;
    return 0;
}

/* An unsigned value just below the largest is a counter that went below 0. */
static double value_at(const struct metric *metric, size_t node, size_t location)
{
    const struct type *type = metric->type;
    uint64_t word = ipro_word_at(metric->rows[node] + location * type->bytes, type->bytes, metric->is_big_endian);
    size_t spare_bits = 64 - 8 * type->bytes;
    double real;
    memcpy(&real, &word, sizeof real);
    return type->kind == REAL        ? real
           : type->kind == SIGNED    ? (double)((int64_t)(word << spare_bits) >> spare_bits)
           : word > ~UINT64_C(0x400) ? 0
                                     : (double)word;
}

/* A least or largest value is 0 or absurd where there was no visit. */
static void store_values(const struct metric *metric)
{
    const struct ipro_cube *cube = metric->cube;
    struct ipro_profile *profile = cube->input->profile;
    bool is_sum = strcmp(metric->type->combine, "sum") == 0,
         is_inclusive = is_sum && strcmp(metric->order, "INCLUSIVE") == 0;
    double *own = ipro_alloc(cube->location_count, sizeof *own);
    ipro_tallies extremes;
    ipro_tallies_init(&extremes);
    for (size_t node = 1; node < cube->nodes.count; node++) {
        bool has_row = metric->rows[node];
        for (size_t i = 0; has_row && i < cube->location_count; i++)
            own[i] = value_at(metric, node, i);
        for (size_t child = cube->nodes.items[node].first_child; is_inclusive && child;
             child = cube->nodes.items[child].next)
            for (size_t i = 0; metric->rows[child] && i < cube->location_count; i++, has_row = true)
                own[i] -= value_at(metric, child, i);
        for (size_t i = 0; has_row && i < cube->location_count; own[i++] = 0) {
            if (own[i] != 0 && is_sum)
                ipro_add_value(profile, cube->nodes.items[node].stack, cube->locations[i], metric->id,
                               own[i] / metric->divisor);
            else if (own[i] != 0 && fabs(own[i]) < 1e300)
                ipro_tallies_add(&extremes, profile, cube->nodes.items[node].stack, cube->locations[i], metric->id,
                                 own[i] / metric->divisor);
        }
    }
    ipro_tallies_store(&extremes, profile);
    free(own);
}

static const struct type *type_named(struct ipro_cube *cube, const char *name)
{
    const char *word = ipro_intern_format(&cube->names, ",%s,", name ? name : "");
    for (size_t i = 0; i < IPRO_COUNT_OF(types); i++)
        if (strstr(types[i].names, word))
            return &types[i];
    return NULL;
}

int ipro_cube_read_metric(struct ipro_cube *cube, size_t element)
{
    const struct ipro_xml *xml = &cube->xml;
    struct ipro_profile *profile = cube->input->profile;
    const char *name = ipro_xml_child_text(xml, element, "uniq_name"),
               *order = ipro_xml_attribute(xml, element, "type"), *id = ipro_xml_attribute(xml, element, "id"),
               *state = ipro_xml_child_text(xml, element, "val");
    struct ipro_unit unit = ipro_unit_named(ipro_xml_child_text(xml, element, "uom"));
    struct metric metric = {cube, type_named(cube, ipro_xml_child_text(xml, element, "dtype")),
                            order ? order : "EXCLUSIVE", .divisor = unit.divisor};
    if (!name || !id || ipro_profile_find_metric(profile, name))
        return ipro_cube_bad_element(cube, element, "the metric lacks an id, or a uniq_name of its own");
    if (profile->metrics.count > IPRO_MAX_INPUT_METRICS)
        return ipro_too_much(cube->input, "metrics", IPRO_MAX_INPUT_METRICS);
    if (state && strcmp(state, "VOID") == 0)
        return 0;
    if (!metric.type || strstr(metric.order, "DERIVED")) {
        ipro_profile_note(profile, "imported",
                          "Metrics that are formulas, or whose values have several parts, are left out.");
        return 0;
    }
    metric.id =
        ipro_profile_declare_metric(profile, (struct ipro_metric){name, unit.name, metric.type->combine,
                                                                  strcmp(metric.type->combine, "sum") != 0, NULL});
    struct ipro_cube_member index = ipro_cube_member(cube, ipro_intern_format(&cube->names, "%s.index", id)),
                            data = ipro_cube_member(cube, ipro_intern_format(&cube->names, "%s.data", id));
    if (index.size == 0 && data.size == 0)
        return 0;
    metric.rows = ipro_alloc(cube->nodes.count, sizeof *metric.rows);
    int result = read_index(&metric, index);
    if (result == 0 && (result = find_rows(&metric, data)) == 0)
        store_values(&metric);
    for (size_t i = 0; i < metric.inflated.count; i++)
        free(metric.inflated.items[i]);
    free(metric.inflated.items);
    free(metric.listed.items);
    free(metric.rows);
    return result;
}
