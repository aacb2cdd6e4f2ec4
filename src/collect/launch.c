/* SPDX-License-Identifier: MIT */
/* The launcher is not measured itself: it starts an ipro for each rank, and their shards are merged here. */
#include "collect/launch.h"

#include "base/files.h"
#include "base/text.h"
#include "collect/collect.h"
#include "collect/job.h"
#include "collect/launcher_line.h"
#include "collect/run_facts.h"
#include "collect/shards.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SMALL_PROFILE_BYTES = 32 << 10, POLL_NS = 20000000 };
static const uint64_t shard_patience_ns = 10000000000;

/* Absolute, since ranks may have another PATH and folder. The caller frees the array, and `*self`. */
static char **rank_prefix(const struct ipro_run_options *options, char *folder, char **self)
{
    IPRO_VECTOR(char *) words = {0};
    *self = realpath("/proc/self/exe", NULL);
    char *before[] = {*self ? *self : options->own_argv[0], "run"},
         *after[] = {IPRO_FLAG_SHARD_FOLDER, folder, "--", NULL};
    for (size_t i = 0; i < IPRO_COUNT_OF(before); i++)
        IPRO_PUSH(words, before[i]);
    for (char *const *flag = options->rank_flags; *flag; flag++)
        IPRO_PUSH(words, *flag);
    for (size_t i = 0; i < IPRO_COUNT_OF(after); i++)
        IPRO_PUSH(words, after[i]);
    return words.items;
}

static int start_launcher(struct ipro_job *job, const struct ipro_run_options *options, const char *path,
                          const char *folder, struct ipro_error *error)
{
    char *absolute = realpath(folder, NULL), *self;
    if (!absolute)
        return ipro_fail(error, errno, "name another place with -o", "cannot find %s", folder);
    char **prefix = rank_prefix(options, absolute, &self);
    char **line = ipro_launcher_line_insert(options->command, prefix);
    int status = ipro_job_start(job, path, line, environ, options->own_argv, error);
    free(line);
    free(prefix);
    free(self);
    free(absolute);
    return status;
}

/* Killed ranks' guardians outlive the launcher. Those of a node that is lost never finish, so this gives up when none
 * has for a while, or when the user insists. Gives whether all have. */
static bool wait_for_shards(struct ipro_job *job, const char *folder)
{
    uint64_t progress_ns = ipro_monotonic_ns();
    for (size_t before = SIZE_MAX, running; (running = ipro_shard_folder_count_running(folder)) > 0; before = running) {
        if (running < before)
            progress_ns = ipro_monotonic_ns();
        if (job->told_to_end_ns > job->end_ns || ipro_monotonic_ns() > progress_ns + shard_patience_ns)
            return false;
        ipro_job_poll(job, POLL_NS);
    }
    return true;
}

static void describe_job(struct ipro_profile *profile, const struct ipro_profile *facts, const struct ipro_job *job)
{
    ipro_profile_set_text(profile, "command", ipro_profile_text(facts, "command"));
    ipro_profile_set_text(profile, "started", ipro_profile_text(facts, "started"));
    ipro_profile_set_number(profile, "wall_time", (double)(job->end_ns - job->start_ns) / 1e9);
    if (WIFSIGNALED(job->wait_status))
        ipro_profile_set_number(profile, "fatal_signal", WTERMSIG(job->wait_status));
    else if (WEXITSTATUS(job->wait_status) != 0)
        ipro_profile_set_number(profile, "exit_status", WEXITSTATUS(job->wait_status));
}

static int keep_shards(const char *folder, int status, struct ipro_error *error)
{
    char *quoted = ipro_shell_quote(folder);
    ipro_error_advise(error, "the shards are kept; once that is mended: ipro merge %s -o OTHER.ipro", quoted);
    free(quoted);
    return status;
}

static int save_job(struct ipro_run_result *result, const char *folder, struct ipro_error *error)
{
    const struct ipro_profile *profile = &result->profile;
    bool succeeded =
        ipro_profile_number(profile, "exit_status") == 0 && isnan(ipro_profile_number(profile, "fatal_signal"));
    result->has_summary = true;
    int status = ipro_save_profile(profile, result->output, succeeded ? IPRO_REPLACE_A_PROFILE : IPRO_KEEP_ANY_FILE,
                                   &result->kept_as, error);
    return status == 0 ? 0 : keep_shards(folder, status, error);
}

int ipro_finish_job(const struct ipro_shard *shard, struct ipro_run_result *result, struct ipro_error *error)
{
    const char *folder = shard->folder;
    ipro_profile_free(&result->profile);
    ipro_profile_init(&result->profile);
    int status = ipro_shard_folder_merge(folder, &shard->rank, &result->profile, error);
    if (status != 0)
        return keep_shards(folder, status, error);
    if ((status = save_job(result, folder, error)) == 0)
        ipro_shard_folder_remove(folder, &shard->rank);
    return status;
}

static int finish(struct ipro_job *job, const struct ipro_profile *facts, const char *folder,
                  struct ipro_run_result *result, struct ipro_error *error)
{
    while (!job->has_ended)
        ipro_job_poll(job, POLL_NS);
    result->stage = IPRO_RUN_ENDED;
    result->wait_status = job->wait_status;
    bool have_all_ended = wait_for_shards(job, folder);
    int status = ipro_shard_folder_merge(folder, NULL, &result->profile, error);
    if (status == -ENOENT) {
        rmdir(folder);
        return status;
    }
    if (status != 0)
        return keep_shards(folder, status, error);
    describe_job(&result->profile, facts, job);
    if (!have_all_ended)
        ipro_profile_note(&result->profile, "late-shards",
                          "Some ranks had not finished their shards. If they still do, ipro merge can make this "
                          "profile again from %s.",
                          folder);
    if ((status = save_job(result, folder, error)) == 0 && have_all_ended)
        ipro_shard_folder_remove(folder, NULL);
    return status;
}

int ipro_launch(const struct ipro_run_options *options, const char *path, struct ipro_run_result *result,
                struct ipro_error *error)
{
    struct ipro_job job;
    struct ipro_profile facts;
    char *folder = NULL;
    ipro_job_init(&job);
    ipro_profile_init(&facts);
    ipro_add_run_facts(&facts, options->command, path);

    int status = ipro_output_check(options->output, SMALL_PROFILE_BYTES, error);
    if (status == 0)
        status = ipro_shard_folder_make_new(&folder, options->output, error);
    if (status == 0) {
        result->stage = IPRO_RUN_STARTING;
        if ((status = start_launcher(&job, options, path, folder, error)) == 0)
            status = finish(&job, &facts, folder, result, error);
        else
            ipro_shard_folder_remove(folder, NULL);
    }
    ipro_profile_free(&facts);
    ipro_job_free(&job);
    free(folder);
    return status;
}
