/* SPDX-License-Identifier: MIT */
/* Builds the database in memory and writes it in one piece, which suits parallel file systems and needs no locks. */
#include "profile/store.h"

#include "profile/image.h"
#include "profile/schema.h"

#include <string.h>
#include <zlib.h>

static const char *const sql_types[] = {[IPRO_FIELD_TEXT] = "TEXT",
                                        [IPRO_FIELD_INTEGER] = "INTEGER",
                                        [IPRO_FIELD_REAL] = "REAL",
                                        [IPRO_FIELD_REFERENCE] = "INTEGER"};

static bool execute(sqlite3 *database, const char *sql)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static sqlite3_stmt *create_table(sqlite3 *database, const char *create, const char *insert)
{
    sqlite3_stmt *statement = NULL;
    if (execute(database, create))
        sqlite3_prepare_v2(database, insert, -1, &statement, NULL);
    return statement;
}

static bool insert_row(sqlite3_stmt *statement)
{
    bool inserted = sqlite3_step(statement) == SQLITE_DONE;
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return inserted;
}

/* What is left unbound is NULL, and so is NAN. */
static void bind_field(sqlite3_stmt *statement, int position, const struct ipro_field *field, const char *item)
{
    const void *value = item + field->offset;
    if (field->type == IPRO_FIELD_TEXT)
        sqlite3_bind_text(statement, position, *(const char *const *)value, -1, SQLITE_STATIC);
    else if (field->type == IPRO_FIELD_REAL)
        sqlite3_bind_double(statement, position, *(const double *)value);
    else if (field->type == IPRO_FIELD_INTEGER && *(const int64_t *)value != IPRO_UNKNOWN)
        sqlite3_bind_int64(statement, position, *(const int64_t *)value);
    else if (field->type == IPRO_FIELD_REFERENCE && *(const ipro_id *)value != 0)
        sqlite3_bind_int64(statement, position, *(const ipro_id *)value);
}

static bool write_entity(sqlite3 *database, const struct ipro_entity *entity, const struct ipro_set *set)
{
    if (entity->optional && set->count == 1)
        return true;
    char *create = ipro_format("CREATE TABLE %s(id INTEGER PRIMARY KEY", entity->name);
    char *insert = ipro_format("INSERT INTO %s VALUES(NULL", entity->name);
    for (const struct ipro_field *field = entity->fields; field->name; field++) {
        ipro_append(&create, ", ", "%s %s%s", field->name, sql_types[field->type], field->required ? " NOT NULL" : "");
        if (field->target)
            ipro_append(&create, " ", "REFERENCES %s", field->target);
        ipro_append(&insert, ",", "?");
    }
    ipro_append(&create, "", ")");
    ipro_append(&insert, "", ")");
    sqlite3_stmt *statement = create_table(database, create, insert);
    free(create);
    free(insert);

    bool written = statement != NULL;
    for (size_t id = 1; written && id < set->count; id++) {
        for (int i = 0; entity->fields[i].name; i++)
            bind_field(statement, i + 1, &entity->fields[i], (const char *)set->items + id * set->item_bytes);
        written = insert_row(statement);
    }
    sqlite3_finalize(statement);
    return written;
}

/* Neighbours in the profile's values that have one metric and location. */
struct stretch {
    const struct ipro_value *first;
    size_t count;
};

typedef IPRO_VECTOR(struct stretch) stretch_list;

static int compare_columns(const struct ipro_value *left, const struct ipro_value *right)
{
    return left->metric != right->metric ? IPRO_COMPARE(left->metric, right->metric)
                                         : IPRO_COMPARE(left->location, right->location);
}

static int compare_stretches(const void *left_item, const void *right_item, void *context)
{
    const struct stretch *left = left_item, *right = right_item;
    (void)context;
    int order = compare_columns(left->first, right->first);
    return order != 0 ? order : IPRO_COMPARE(left->first, right->first);
}

/* Sorting these, and not the values, spares a large merge a copy of them. */
static stretch_list sorted_stretches(const struct ipro_profile *profile)
{
    stretch_list stretches = {0};
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        if (i > 0 && compare_columns(value - 1, value) == 0)
            stretches.items[stretches.count - 1].count++;
        else
            IPRO_PUSH(stretches, {value, 1});
    }
    ipro_sort(stretches.items, stretches.count, sizeof *stretches.items, compare_stretches, NULL);
    return stretches;
}

struct total {
    int64_t locations;
    double sum;
    double min;
    double max;
};

enum { WORD_BITS = 64, MANY_VALUES = 1 << 20 };

/* The arrays are by context. */
struct value_writer {
    sqlite3_stmt *insert_column;
    sqlite3_stmt *insert_total;
    z_stream packer;
    size_t context_count;
    double *column;
    uint64_t *is_in_column; /* a bit for each */
    size_t column_count;
    struct total *totals; /* of the metric that is being written */
};

static void add_to_column(struct value_writer *writer, const struct stretch *stretch)
{
    for (const struct ipro_value *value = stretch->first; value < stretch->first + stretch->count; value++) {
        uint64_t *word = &writer->is_in_column[value->context / WORD_BITS], bit = UINT64_C(1)
                                                                                  << value->context % WORD_BITS;
        writer->column_count += !(*word & bit);
        writer->column[value->context] += value->value;
        *word |= bit;
    }
}

static void add_to_total(struct total *total, double value)
{
    total->min = total->locations && total->min < value ? total->min : value;
    total->max = total->locations && total->max > value ? total->max : value;
    total->sum += value;
    total->locations++;
}

/* Moves the column to `bytes`, as the file has it, and to the totals. */
static void drain_column(struct value_writer *writer, uint8_t *bytes)
{
    uint8_t *values = bytes + writer->column_count * sizeof(uint32_t);
    for (size_t word = 0, previous = 0; writer->column_count > 0; word++) {
        for (uint64_t *bits = &writer->is_in_column[word]; *bits; *bits &= *bits - 1, writer->column_count--) {
            size_t context = word * WORD_BITS + (size_t)__builtin_ctzll(*bits);
            uint32_t step = (uint32_t)(context - previous);
            bytes = mempcpy(bytes, &step, sizeof step);
            values = mempcpy(values, &writer->column[context], sizeof(double));
            add_to_total(&writer->totals[context], writer->column[context]);
            writer->column[context] = 0;
            previous = context;
        }
    }
}

static bool write_column(struct value_writer *writer, ipro_id metric, ipro_id location)
{
    z_stream *packer = &writer->packer;
    size_t count = writer->column_count, size = count * IPRO_STORE_VALUE_BYTES, room = deflateBound(packer, size);
    uint8_t *bytes = ipro_alloc(size + room, 1), *packed = bytes + size;
    drain_column(writer, bytes);
    packer->next_in = bytes;
    packer->avail_in = (uInt)size;
    packer->next_out = packed;
    packer->avail_out = (uInt)room;
    bool written = deflate(packer, Z_FINISH) == Z_STREAM_END;
    sqlite3_bind_int64(writer->insert_column, 1, metric);
    sqlite3_bind_int64(writer->insert_column, 2, location);
    sqlite3_bind_int64(writer->insert_column, 3, (int64_t)count);
    sqlite3_bind_blob64(writer->insert_column, 4, packed, packer->total_out, SQLITE_STATIC);
    written = written && insert_row(writer->insert_column) && deflateReset(packer) == Z_OK;
    free(bytes);
    return written;
}

static bool write_totals(struct value_writer *writer, ipro_id metric)
{
    sqlite3_stmt *statement = writer->insert_total;
    bool written = true;
    for (size_t context = 1; written && context < writer->context_count; context++) {
        struct total *total = &writer->totals[context];
        if (total->locations == 0)
            continue;
        sqlite3_bind_int64(statement, 1, metric);
        sqlite3_bind_int64(statement, 2, (int64_t)context);
        sqlite3_bind_int64(statement, 3, total->locations);
        sqlite3_bind_double(statement, 4, total->sum);
        if (total->locations > 1) {
            sqlite3_bind_double(statement, 5, total->min);
            sqlite3_bind_double(statement, 6, total->max);
        }
        written = insert_row(statement);
        *total = (struct total){0};
    }
    return written;
}

static bool write_values(sqlite3 *database, const struct ipro_profile *profile)
{
    size_t contexts = profile->contexts.count;
    struct value_writer writer = {.context_count = contexts,
                                  .column = ipro_alloc(contexts, sizeof *writer.column),
                                  .is_in_column = ipro_alloc(contexts / WORD_BITS + 1, sizeof *writer.is_in_column),
                                  .totals = ipro_alloc(contexts, sizeof *writer.totals)};
    writer.insert_column =
        create_table(database,
                     "CREATE TABLE location_values(metric INTEGER NOT NULL REFERENCES metrics, "
                     "location INTEGER NOT NULL REFERENCES locations, count INTEGER NOT NULL, data BLOB NOT NULL)",
                     "INSERT INTO location_values VALUES(?,?,?,?)");
    writer.insert_total =
        create_table(database,
                     "CREATE TABLE totals(metric INTEGER REFERENCES metrics, context INTEGER REFERENCES contexts, "
                     "locations INTEGER, sum REAL, min REAL, max REAL, PRIMARY KEY(metric, context)) WITHOUT ROWID",
                     "INSERT INTO totals VALUES(?,?,?,?,?,?)");
    /* The usual level would take most of the time of a large merge. */
    int level = profile->values.count > MANY_VALUES ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
    bool written = writer.insert_column && writer.insert_total && deflateInit(&writer.packer, level) == Z_OK;

    stretch_list stretches = sorted_stretches(profile);
    for (size_t i = 0; written && i < stretches.count; i++) {
        const struct ipro_value *value = stretches.items[i].first,
                                *next = i + 1 < stretches.count ? stretches.items[i + 1].first : NULL;
        add_to_column(&writer, &stretches.items[i]);
        if (!next || compare_columns(value, next) != 0)
            written = write_column(&writer, value->metric, value->location);
        if (written && (!next || next->metric != value->metric))
            written = write_totals(&writer, value->metric);
    }
    free(stretches.items);
    deflateEnd(&writer.packer);
    sqlite3_finalize(writer.insert_column);
    sqlite3_finalize(writer.insert_total);
    free(writer.column);
    free(writer.is_in_column);
    free(writer.totals);
    return written;
}

static bool fill(sqlite3 *database, const struct ipro_profile *profile)
{
    /* Small pages, because most profiles are small and each table takes at least one. */
    char *begin = ipro_format("PRAGMA page_size=1024; PRAGMA journal_mode=OFF; PRAGMA application_id=%d;"
                              "PRAGMA user_version=%d; BEGIN",
                              IPRO_STORE_APPLICATION_ID, IPRO_STORE_VERSION);
    bool written = execute(database, begin);
    free(begin);
    for (const struct ipro_entity *entity = ipro_entities; written && entity->name; entity++)
        written = write_entity(database, entity, ipro_entity_set(entity, profile));
    return written && write_values(database, profile) && execute(database, "COMMIT");
}

int ipro_store_write(const struct ipro_profile *profile, FILE *stream, struct ipro_error *error)
{
    struct ipro_image image = {0};
    int result = 0;
    if (ipro_image_open(&image, SQLITE_OPEN_READWRITE) && fill(image.database, profile))
        fwrite(image.bytes, 1, image.size, stream);
    else
        result = ipro_refuse(error, NULL, "cannot build the profile: %s", sqlite3_errmsg(image.database));
    ipro_image_close(&image);
    return result;
}
