/* SPDX-License-Identifier: MIT */
#include "collect/merge_files.h"

#include "base/text.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

static int is_profile_name(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && ipro_ends_with(entry->d_name, ".ipro");
}

int ipro_list_profiles(ipro_path_list *paths, const char *folder, struct ipro_error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_profile_name, versionsort);
    if (count < 0)
        return ipro_fail(error, errno, NULL, "cannot read the folder %s", folder);
    for (int i = 0; i < count; i++) {
        IPRO_PUSH(*paths, ipro_format("%s%s%s", folder, ipro_ends_with(folder, "/") ? "" : "/", entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static int check_distinct(const ipro_path_list *paths, const char *output, struct ipro_error *error)
{
    IPRO_SET(struct {
        uint64_t device;
        uint64_t inode; /* key */
        const char *path;
    }) seen;
    IPRO_SET_INIT(seen, inode);
    struct stat file;
    int status = 0;
    for (size_t i = 0; status == 0 && i < paths->count; i++) {
        const char *path = paths->items[i];
        if (stat(path, &file) != 0) {
            status = ipro_fail(error, errno, "give files that ipro wrote, or folders of them", "cannot read %s", path);
            break;
        }
        ipro_id id = IPRO_SET_ADD(seen, file.st_dev, file.st_ino, path);
        if (seen.items[id].path != path)
            status = ipro_refuse(error, "leave one out, or it would count twice", "%s and %s are the same file",
                                 seen.items[id].path, path);
    }
    if (status == 0 && stat(output, &file) == 0 && IPRO_SET_FIND(seen, file.st_dev, file.st_ino, NULL))
        status = ipro_refuse(error, "name another file with -o, outside the folders that are merged",
                             "the output %s is one of the files to merge", output);
    ipro_set_free(&seen.set);
    return status;
}

int ipro_list_merge_inputs(ipro_path_list *paths, char *const *operands, const char *output, struct ipro_error *error)
{
    for (; *operands; operands++) {
        struct stat file;
        size_t count = paths->count;
        if (stat(*operands, &file) != 0 || !S_ISDIR(file.st_mode)) {
            IPRO_PUSH(*paths, ipro_format("%s", *operands));
            continue;
        }
        int status = ipro_list_profiles(paths, *operands, error);
        if (status != 0)
            return status;
        if (paths->count == count)
            return ipro_refuse(error, "give files that ipro wrote, or folders of them", "%s holds no .ipro file",
                               *operands);
    }
    return check_distinct(paths, output, error);
}

int ipro_merge_files(struct ipro_merger *merger, char *const *paths, size_t count, ipro_profile_reader *read,
                     struct ipro_error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++) {
        struct ipro_profile part;
        ipro_profile_init(&part);
        status = read(&part, paths[i], error);
        if (status == 0)
            status = ipro_merger_add(merger, &part, paths[i], error);
        ipro_profile_free(&part);
    }
    return status;
}
