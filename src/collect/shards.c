/* SPDX-License-Identifier: MIT */
#include "collect/shards.h"

#include "base/text.h"
#include "collect/merge_files.h"
#include "profile/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define RANK_PREFIX "rank-"
#define UNRANKED_PREFIX "task-"
#define SHARD_SUFFIX ".ipro"
#define MARKER_SUFFIX ".running"
#define CLAIM "merging"

static const char folder_remedy[] = "give -o a place that every node can write to";

char *ipro_shard_folder_of(const char *output)
{
    struct stat file;
    bool is_special = stat(output, &file) == 0 && !S_ISREG(file.st_mode); /* nothing belongs beside /dev/null */
    return ipro_format("%s.d", is_special ? ipro_base_name(output) : output);
}

int ipro_shard_folder_make(const char *folder, struct ipro_error *error)
{
    struct stat file;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return ipro_fail(error, errno, folder_remedy, "cannot make the folder %s for the ranks' shards", folder);
    if (stat(folder, &file) != 0 || !S_ISDIR(file.st_mode))
        return ipro_refuse(error, "move it, or name another output with -o",
                           "%s is in the way of the folder for the ranks' shards", folder);
    return 0;
}

/* A file that is being written has a dot before its name. */
static bool is_ours(const char *name)
{
    name += *name == '.';
    return (ipro_starts_with(name, RANK_PREFIX) || ipro_starts_with(name, UNRANKED_PREFIX)) &&
           (strstr(name, SHARD_SUFFIX) || ipro_ends_with(name, MARKER_SUFFIX));
}

/* With `heir`, only the files of the ranks that fall to it; those of a larger job are shared out. */
static void remove_files(const char *path, const struct ipro_rank *heir)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (is_ours(name) && (!heir || strtoul(strchr(name, '-') + 1, NULL, 10) % heir->job_size == heir->number))
            unlinkat(dirfd(folder), name, 0);
    }
    unlinkat(dirfd(folder), CLAIM, 0);
    closedir(folder);
}

void ipro_shard_folder_remove(const char *folder)
{
    remove_files(folder, NULL);
    rmdir(folder);
}

size_t ipro_shard_folder_count_running(const char *path)
{
    size_t count = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += is_ours(entry->d_name) && ipro_ends_with(entry->d_name, MARKER_SUFFIX);
    if (folder)
        closedir(folder);
    return count;
}

int ipro_shard_folder_merge(const char *folder, struct ipro_profile *result, struct ipro_error *error)
{
    ipro_path_list paths = {0};
    struct ipro_merger merger;
    size_t shards = 0;
    ipro_merger_init(&merger, result);
    int status = ipro_list_profiles(&paths, folder, error);
    for (size_t i = 0; i < paths.count; i++) {
        char *path = paths.items[i];
        if (is_ours(ipro_base_name(path))) {
            paths.items[i] = paths.items[shards];
            paths.items[shards++] = path;
        }
    }
    if (status == 0)
        status = ipro_merge_files(&merger, paths.items, shards, ipro_store_read, error);
    ipro_merger_finish(&merger);
    ipro_path_list_free(&paths);
    if (status != 0 || shards > 0)
        return status;
    ipro_error_set(error, 0, "if the job did start, check that every node can run ipro and write to that folder",
                   "no rank left a shard in %s, so there is no profile", folder);
    return -ENOENT;
}

static char *name_of(struct ipro_rank rank)
{
    struct utsname system = {0};
    if (rank.job_size == 0) {
        uname(&system);
        return ipro_format(UNRANKED_PREFIX "%d-on-%s", getpid(), system.nodename);
    }
    char *name = ipro_format(RANK_PREFIX "%zu-of-%zu", rank.number, rank.job_size);
    if (rank.job_id)
        ipro_append(&name, ".", "%08x", rank.job_id);
    return name;
}

int ipro_shard_begin(struct ipro_shard *shard, const char *folder, struct ipro_rank rank, struct ipro_error *error)
{
    *shard = (struct ipro_shard){.rank = rank, .folder = ipro_format("%s", folder), .name = name_of(rank)};
    shard->path = ipro_format("%s/%s" SHARD_SUFFIX, folder, shard->name);
    shard->marker = ipro_format("%s/%s" MARKER_SUFFIX, folder, shard->name);
    int status = ipro_shard_folder_make(folder, error);
    if (status != 0)
        return status;
    if (rank.job_size > 0)
        remove_files(folder, &rank);
    int fd = open(shard->marker, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return ipro_fail(error, errno, folder_remedy, "cannot write %s", shard->marker);
    close(fd);
    return 0;
}

bool ipro_shard_is_running(const struct ipro_shard *shard)
{
    return access(shard->marker, F_OK) == 0;
}

void ipro_shard_end(const struct ipro_shard *shard)
{
    unlink(shard->marker);
}

static bool has_file(const struct ipro_shard *shard, struct ipro_rank rank, const char *suffix)
{
    char *name = name_of(rank), *path = ipro_format("%s/%s%s", shard->folder, name, suffix);
    bool exists = access(path, F_OK) == 0;
    free(path);
    free(name);
    return exists;
}

/* From the next rank on, so that thousands do not all ask the file system about the same files. */
static bool have_all_ended(const struct ipro_shard *shard)
{
    struct ipro_rank other = shard->rank;
    for (size_t i = 0; i < other.job_size; i++) {
        other.number = (other.number + 1) % other.job_size;
        if (!has_file(shard, other, SHARD_SUFFIX) || has_file(shard, other, MARKER_SUFFIX))
            return false;
    }
    return true;
}

bool ipro_shard_claim_merge(const struct ipro_shard *shard)
{
    char *claim = ipro_format("%s/" CLAIM, shard->folder), holder[NAME_MAX + 1] = "";
    /* A link is made, with its content, in one step, even over NFS. */
    bool is_held = (have_all_ended(shard) && symlink(shard->name, claim) == 0) ||
                   (readlink(claim, holder, NAME_MAX) > 0 && strcmp(holder, shard->name) == 0);
    free(claim);
    if (is_held && !have_all_ended(shard)) { /* the merge is over, and only the clearing up is left */
        ipro_shard_folder_remove(shard->folder);
        return false;
    }
    return is_held;
}

void ipro_shard_free(struct ipro_shard *shard)
{
    free(shard->folder);
    free(shard->name);
    free(shard->path);
    free(shard->marker);
}
