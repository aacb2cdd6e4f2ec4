/* SPDX-License-Identifier: MIT */
/* Reads a file that may be cut, damaged or hostile. After it, every id in the profile is in range, every parent
 * comes before its child, and every required text is there, so nothing later need check. */
#include "profile/store.h"

#include "base/files.h"
#include "profile/image.h"
#include "profile/schema.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

/* Places in SQLite's file header. */
enum { HEADER_BYTES = 100, PAGE_SIZE_AT = 16, MODE_AT = 18, PAGE_COUNT_AT = 28, VERSION_AT = 60, APPLICATION_AT = 68 };

static const char sqlite_magic[] = "SQLite format 3";
static const char damaged_remedy[] = "copy the file again from where it was made, or repeat the run";

struct reader {
    struct ipro_profile *profile;
    sqlite3 *database;
    const char *path;
    struct ipro_error *error;
};

static uint32_t big_endian(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

bool ipro_store_sniff(const uint8_t *head, size_t size)
{
    if (size < sizeof sqlite_magic || memcmp(head, sqlite_magic, sizeof sqlite_magic) != 0)
        return false;
    return size < HEADER_BYTES || big_endian(head + APPLICATION_AT) == IPRO_STORE_APPLICATION_ID;
}

static int check_header(const struct reader *reader, const uint8_t *bytes, size_t size)
{
    if (size < HEADER_BYTES)
        return ipro_refuse(reader->error, damaged_remedy, "%s is truncated: it has only %zu bytes", reader->path, size);
    uint32_t version = big_endian(bytes + VERSION_AT);
    if (version > IPRO_STORE_VERSION)
        return ipro_refuse(reader->error, "upgrade ipro to read it",
                           "%s has format version %u, newer than the version %d that this ipro reads", reader->path,
                           version, IPRO_STORE_VERSION);
    uint64_t page_bytes = big_endian(bytes + PAGE_SIZE_AT) >> 16;
    uint64_t expected = (page_bytes == 1 ? 65536 : page_bytes) * big_endian(bytes + PAGE_COUNT_AT);
    if (size < expected)
        return ipro_refuse(reader->error, damaged_remedy, "%s is truncated: it has %zu of its %ju bytes", reader->path,
                           size, (uintmax_t)expected);
    return 0;
}

static int damaged(const struct reader *reader, const char *table, const char *problem)
{
    return ipro_refuse(reader->error, damaged_remedy, "%s is damaged: table %s: %s", reader->path, table, problem);
}

static bool read_reference(sqlite3_value *cell, size_t count, ipro_id *id)
{
    int64_t value = sqlite3_value_int64(cell);
    *id = (ipro_id)value;
    return value > 0 && (uint64_t)value < count;
}

static bool read_field(struct reader *reader, sqlite3_value *cell, const struct ipro_field *field, size_t target_count,
                       void *value)
{
    bool is_null = sqlite3_value_type(cell) == SQLITE_NULL;
    if (field->type == IPRO_FIELD_TEXT)
        *(const char **)value = ipro_intern(&reader->profile->strings, (const char *)sqlite3_value_text(cell));
    else if (field->type == IPRO_FIELD_INTEGER)
        *(int64_t *)value = is_null ? IPRO_UNKNOWN : sqlite3_value_int64(cell);
    else if (field->type == IPRO_FIELD_REAL)
        *(double *)value = is_null ? NAN : sqlite3_value_double(cell);
    else if (!is_null && !read_reference(cell, target_count, value))
        return false;
    return !is_null || !field->required;
}

/* With NULL for `column`, whether the table is there. */
static bool has_column(const struct reader *reader, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(reader->database, "main", table, column, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

static int finish_table(const struct reader *reader, sqlite3_stmt *rows, int status, const char *table)
{
    int result = status == SQLITE_DONE  ? 0
                 : status == SQLITE_ROW ? damaged(reader, table, "a row is missing, repeated or impossible")
                                        : damaged(reader, table, sqlite3_errmsg(reader->database));
    sqlite3_finalize(rows);
    return result;
}

static int read_entity(struct reader *reader, const struct ipro_entity *entity)
{
    if (entity->optional && !has_column(reader, entity->name, NULL))
        return 0;
    const struct ipro_set *targets[IPRO_MAX_FIELDS] = {0};
    char *query = ipro_format("SELECT id");
    for (int i = 0; entity->fields[i].name; i++) {
        bool is_absent = entity->fields[i].is_addition && !has_column(reader, entity->name, entity->fields[i].name);
        ipro_append(&query, ",", "%s", is_absent ? "NULL" : entity->fields[i].name);
        if (entity->fields[i].target)
            targets[i] = ipro_entity_set(ipro_entity_named(entity->fields[i].target), reader->profile);
    }
    ipro_append(&query, " ", "FROM %s ORDER BY id", entity->name);
    sqlite3_stmt *rows = NULL;
    int status = sqlite3_prepare_v2(reader->database, query, -1, &rows, NULL);
    free(query);

    struct ipro_set *set = ipro_entity_set(entity, reader->profile);
    char *item = ipro_alloc(1, entity->item_bytes);
    for (bool valid = status == SQLITE_OK; valid && (status = sqlite3_step(rows)) == SQLITE_ROW;) {
        size_t id = set->count;
        memset(item, 0, entity->item_bytes);
        for (int i = 0; valid && entity->fields[i].name; i++)
            valid = read_field(reader, sqlite3_column_value(rows, i + 1), &entity->fields[i],
                               targets[i] ? targets[i]->count : 0, item + entity->fields[i].offset);
        valid = valid && (uint64_t)sqlite3_column_int64(rows, 0) == id && ipro_set_add(set, item) == id;
    }
    free(item);
    return finish_table(reader, rows, status, entity->name);
}

static bool read_column(struct ipro_profile *profile, sqlite3_stmt *row)
{
    struct ipro_value value = {0};
    ipro_id count;
    if (!read_reference(sqlite3_column_value(row, 0), profile->metrics.count, &value.metric) ||
        !read_reference(sqlite3_column_value(row, 1), profile->locations.count, &value.location) ||
        !read_reference(sqlite3_column_value(row, 2), profile->contexts.count, &count))
        return false;
    uLongf expected = (uLongf)count * IPRO_STORE_VALUE_BYTES, size = expected;
    uint8_t *bytes = ipro_alloc(expected, 1);
    const void *packed = sqlite3_column_blob(row, 3);
    bool valid = uncompress(bytes, &size, packed, (uLong)sqlite3_column_bytes(row, 3)) == Z_OK && size == expected;
    for (size_t i = 0; valid && i < count; i++) {
        uint32_t step;
        memcpy(&step, bytes + i * sizeof step, sizeof step);
        memcpy(&value.value, bytes + count * sizeof step + i * sizeof(double), sizeof(double));
        valid = step > 0 && step < profile->contexts.count - value.context && isfinite(value.value);
        value.context += step;
        IPRO_PUSH(profile->values, value);
    }
    free(bytes);
    return valid;
}

static int read_values(struct reader *reader)
{
    sqlite3_stmt *rows = NULL;
    int status =
        sqlite3_prepare_v2(reader->database, "SELECT metric,location,count,data FROM location_values", -1, &rows, NULL);
    for (bool valid = status == SQLITE_OK; valid && (status = sqlite3_step(rows)) == SQLITE_ROW;)
        valid = read_column(reader->profile, rows);
    return finish_table(reader, rows, status, "location_values");
}

/* Missing values would otherwise pass as a smaller total. */
static int check_value_count(const struct reader *reader)
{
    sqlite3_stmt *rows = NULL;
    int status = sqlite3_prepare_v2(reader->database, "SELECT total(locations) FROM totals", -1, &rows, NULL);
    if (status == SQLITE_OK && (status = sqlite3_step(rows)) == SQLITE_ROW &&
        sqlite3_column_double(rows, 0) == (double)reader->profile->values.count)
        status = SQLITE_DONE;
    return finish_table(reader, rows, status, "location_values");
}

static int read_database(struct reader *reader, struct ipro_image *image)
{
    /* Someone's SQL tool may have switched it to write-ahead logging, which a database in memory cannot be in. */
    image->bytes[MODE_AT] = image->bytes[MODE_AT + 1] = 1;
    if (!ipro_image_open(image, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX))
        return ipro_refuse(reader->error, NULL, "cannot open %s: %s", reader->path, sqlite3_errmsg(image->database));
    reader->database = image->database;
    /* A view under a table's name could run for ever. */
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_exec(reader->database, "PRAGMA cell_size_check=ON", NULL, NULL, NULL);

    int result = 0;
    for (const struct ipro_entity *entity = ipro_entities; result == 0 && entity->name; entity++)
        result = read_entity(reader, entity);
    if (result == 0)
        result = read_values(reader);
    return result != 0 ? result : check_value_count(reader);
}

int ipro_store_read_bytes(struct ipro_profile *profile, const char *path, uint8_t *bytes, size_t size,
                          struct ipro_error *error)
{
    struct reader reader = {.profile = profile, .path = path, .error = error};
    struct ipro_image image = {.bytes = bytes, .size = size};
    int result = check_header(&reader, bytes, size);
    if (result == 0)
        result = read_database(&reader, &image);
    ipro_image_close(&image);
    return result;
}

int ipro_store_read(struct ipro_profile *profile, const char *path, struct ipro_error *error)
{
    size_t size;
    uint8_t *bytes = (uint8_t *)ipro_read_file(AT_FDCWD, path, SIZE_MAX, &size);
    return bytes ? ipro_store_read_bytes(profile, path, bytes, size, error)
                 : ipro_fail(error, errno, NULL, "cannot read %s", path);
}
