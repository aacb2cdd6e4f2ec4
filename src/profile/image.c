/* SPDX-License-Identifier: MIT */
#include "profile/image.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct image_file {
    sqlite3_file file;
    struct ipro_image *image;
};

static struct ipro_image *image_of(sqlite3_file *file)
{
    return ((struct image_file *)file)->image;
}

static int read_bytes(sqlite3_file *file, void *bytes, int count, sqlite3_int64 offset)
{
    const struct ipro_image *image = image_of(file);
    size_t wanted = (size_t)count, left = (size_t)offset < image->size ? image->size - (size_t)offset : 0;
    memset(bytes, 0, wanted);
    if (left > 0)
        memcpy(bytes, image->bytes + offset, left < wanted ? left : wanted);
    return left < wanted ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_bytes(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset)
{
    struct ipro_image *image = image_of(file);
    size_t end = (size_t)offset + (size_t)count;
    image->bytes = ipro_grow(image->bytes, &image->capacity, end, 1);
    image->size = end > image->size ? end : image->size;
    memcpy(image->bytes + offset, bytes, (size_t)count);
    return SQLITE_OK;
}

static int truncate_to(sqlite3_file *file, sqlite3_int64 size)
{
    if ((size_t)size < image_of(file)->size)
        image_of(file)->size = (size_t)size;
    return SQLITE_OK;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)image_of(file)->size;
    return SQLITE_OK;
}

static int give_zero(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static int do_nothing(sqlite3_file *file, int level)
{
    (void)file, (void)level;
    return SQLITE_OK;
}

static int find_no_lock(sqlite3_file *file, int *is_locked)
{
    (void)file;
    *is_locked = false;
    return SQLITE_OK;
}

static int know_no_control(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int open_file(sqlite3_vfs *file_system, const char *name, sqlite3_file *file, int flags, int *granted)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = give_zero,
        .xRead = read_bytes,
        .xWrite = write_bytes,
        .xTruncate = truncate_to,
        .xSync = do_nothing,
        .xFileSize = get_size,
        .xLock = do_nothing,
        .xUnlock = do_nothing,
        .xCheckReservedLock = find_no_lock,
        .xFileControl = know_no_control,
        .xSectorSize = give_zero,
        .xDeviceCharacteristics = give_zero,
    };
    (void)name;
    bool is_database = flags & SQLITE_OPEN_MAIN_DB;
    *(struct image_file *)file = (struct image_file){{is_database ? &methods : NULL}, (struct ipro_image *)file_system};
    if (granted)
        *granted = flags;
    return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int find_no_file(sqlite3_vfs *file_system, const char *name, int flags, int *exists)
{
    (void)file_system, (void)name, (void)flags;
    *exists = false;
    return SQLITE_OK;
}

static int remove_no_file(sqlite3_vfs *file_system, const char *name, int sync_folder)
{
    (void)file_system, (void)name, (void)sync_folder;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *file_system, const char *name, int size, char *full_name)
{
    (void)file_system;
    snprintf(full_name, (size_t)size, "%s", name);
    return SQLITE_OK;
}

/* Or every allocation would take a lock, which threads that read side by side would fight over. */
static void stop_counting_memory(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_initialize();
}

bool ipro_image_open(struct ipro_image *image, int flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, stop_counting_memory);
    snprintf(image->name, sizeof image->name, "ipro-%p", (void *)image);
    image->file_system = *sqlite3_vfs_find(NULL); /* for its clock and random numbers */
    image->file_system.zName = image->name;
    image->file_system.szOsFile = sizeof(struct image_file);
    image->file_system.xOpen = open_file;
    image->file_system.xAccess = find_no_file;
    image->file_system.xDelete = remove_no_file;
    image->file_system.xFullPathname = keep_name;
    return sqlite3_vfs_register(&image->file_system, false) == SQLITE_OK &&
           sqlite3_open_v2("profile", &image->database, flags, image->name) == SQLITE_OK &&
           sqlite3_exec(image->database, "PRAGMA temp_store=MEMORY", NULL, NULL, NULL) == SQLITE_OK;
}

void ipro_image_close(struct ipro_image *image)
{
    sqlite3_close(image->database);
    if (image->file_system.zName)
        sqlite3_vfs_unregister(&image->file_system);
    free(image->bytes);
}
