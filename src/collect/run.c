/* SPDX-License-Identifier: MIT */
#include "collect/run.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "code/program.h"
#include "collect/collect.h"
#include "collect/descriptors.h"
#include "collect/job.h"
#include "collect/preload.h"
#include "collect/run_facts.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SMALL_PROFILE_BYTES = 32 << 10, POLL_NS = 50000000, NOTICEABLE_NS = 500000000 };
static const uint64_t grace_ns = 2000000000;

struct run {
    const struct ipro_run_options *options;
    struct ipro_run_result *result;
    char *program_path;
    struct ipro_profile facts; /* the metadata and notes known before the start */
    struct ipro_spool_folder spool;
    struct ipro_job job;
    struct ipro_held_files held;
    struct ipro_io_bytes io_before;
    bool was_outlived;
    bool has_written;
};

static void copy_facts(struct ipro_profile *to, const struct ipro_profile *from)
{
    for (size_t id = 1; id < from->metadata.count; id++) {
        const struct ipro_metadata *entry = &from->metadata.items[id];
        if (entry->text)
            ipro_profile_set_text(to, entry->key, entry->text);
        else
            ipro_profile_set_number(to, entry->key, entry->number);
    }
    for (size_t id = 1; id < from->notes.count; id++)
        ipro_profile_note(to, from->notes.items[id].topic, "%s", from->notes.items[id].text);
}

static void add_outcome(struct ipro_profile *profile, const struct run *run)
{
    const struct ipro_job *job = &run->job;
    uint64_t now_ns = ipro_monotonic_ns(),
             end_ns = job->has_ended && !run->options->wait_for_all ? job->end_ns : now_ns;
    ipro_profile_set_number(profile, "wall_time", (double)(end_ns - job->start_ns) / 1e9);
    if (!job->has_ended)
        return;
    if (run->was_outlived && now_ns - end_ns > NOTICEABLE_NS)
        ipro_profile_note(
            profile, "outlived",
            "Descendants ran for %s after the command ended; that is in the CPU time, but not in the wall time.",
            ipro_show_seconds((double)(now_ns - end_ns) / 1e9).text);
    if (WIFEXITED(job->wait_status))
        ipro_profile_set_number(profile, "exit_status", WEXITSTATUS(job->wait_status));
    else
        ipro_profile_set_number(profile, "fatal_signal", WTERMSIG(job->wait_status));
    ipro_profile_set_number(profile, "cpu_time", job->user_seconds + job->system_seconds);
    ipro_profile_set_number(profile, "user_time", job->user_seconds);
    ipro_profile_set_number(profile, "system_time", job->system_seconds);
    ipro_profile_set_number(profile, "peak_rss_bytes", job->peak_rss_bytes);
    struct ipro_io_bytes io;
    if (!ipro_children_io(&io))
        return;
    ipro_profile_set_number(profile, "read_bytes", io.read - run->io_before.read);
    ipro_profile_set_number(profile, "written_bytes", io.written - run->io_before.written);
    ipro_profile_set_number(profile, "storage_read_bytes", io.storage_read - run->io_before.storage_read);
    ipro_profile_set_number(profile, "storage_written_bytes", io.storage_written - run->io_before.storage_written);
}

static void add_own_events(struct ipro_recording *recording, const struct run *run)
{
    const struct ipro_job *job = &run->job;
    IPRO_PUSH(recording->events, {.kind = IPRO_LIFE_SPAWNED,
                                  .pid = job->pid,
                                  .parent_pid = getpid(),
                                  .time_ns = job->start_ns,
                                  .path = run->program_path,
                                  .command = ipro_profile_text(&run->facts, "command")});
    for (size_t i = 0; i < job->events.count; i++)
        IPRO_PUSH(recording->events, job->events.items[i]);
    ipro_process_list survivors = ipro_job_survivors(job);
    for (size_t i = 0; i < survivors.count; i++)
        ipro_recording_add_survivor(recording, survivors.items[i].pid, survivors.items[i].parent_pid);
    free(survivors.items);
}

static int write_profile(struct run *run, struct ipro_error *error)
{
    struct ipro_run_result *result = run->result;
    struct ipro_recording recording;
    ipro_profile_free(&result->profile);
    ipro_profile_init(&result->profile);
    copy_facts(&result->profile, &run->facts);
    add_outcome(&result->profile, run);

    ipro_recording_init(&recording);
    ipro_recording_read(&recording, run->spool.fd, run->job.has_ended);
    add_own_events(&recording, run);
    ipro_collect(&result->profile, &recording, &run->held, run->options->full_detail);
    ipro_recording_free(&recording);

    bool succeeded = run->job.has_ended && run->job.wait_status == 0;
    char *kept_as;
    int status =
        ipro_save_profile(&result->profile, result->output,
                          succeeded || run->has_written ? IPRO_REPLACE_A_PROFILE : IPRO_KEEP_ANY_FILE, &kept_as, error);
    if (kept_as) {
        free(result->kept_as);
        result->kept_as = kept_as;
    }
    run->has_written |= status == 0;
    return status;
}

static void supervise(struct run *run)
{
    struct ipro_job *job = &run->job;
    uint64_t saved_ns = 0;
    while (!job->has_ended) {
        ipro_job_poll(job, POLL_NS);
        ipro_held_files_update(&run->held, run->spool.fd);
        /* A batch system follows SIGTERM with SIGKILL for all, so a program that lingers gets a first file now. */
        if (!job->has_ended && job->terminated_ns > saved_ns && ipro_monotonic_ns() > job->terminated_ns + grace_ns) {
            saved_ns = ipro_monotonic_ns();
            write_profile(run, &(struct ipro_error){0});
        }
    }
    while (job->told_to_end_ns <= job->end_ns && ipro_job_has_survivors(job)) {
        run->was_outlived = true;
        bool is_patient = run->options->wait_for_all && !job->terminated_ns;
        if (!is_patient && ipro_monotonic_ns() > job->end_ns + grace_ns)
            break;
        ipro_job_poll(job, POLL_NS);
        ipro_held_files_update(&run->held, run->spool.fd);
    }
}

static int start(struct run *run, struct ipro_error *error)
{
    const struct ipro_run_options *options = run->options;
    struct ipro_preload preload;
    ipro_add_run_facts(&run->facts, options->command, run->program_path);
    for (size_t i = 0; i < options->pair_count; i++)
        ipro_add_user_pair(&run->facts, options->pairs[i]);
    int status = ipro_preload_prepare(&preload, &run->spool, options->measuring, &run->facts, error);
    if (status == 0)
        status = ipro_spool_save_manifest(&run->spool, &run->facts, options->output, error);
    if (status == 0) {
        bool is_foreign = ipro_program_classify(run->program_path) == IPRO_PROGRAM_FOREIGN;
        run->result->stage = IPRO_RUN_STARTING;
        ipro_children_io(&run->io_before);
        status = ipro_job_start(&run->job, run->program_path, options->command,
                                is_foreign ? environ : preload.environment, options->own_argv, error);
    }
    ipro_preload_free(&preload);
    return status;
}

static int finish(struct run *run, struct ipro_error *error)
{
    supervise(run);
    run->result->stage = IPRO_RUN_ENDED;
    run->result->wait_status = run->job.wait_status;
    int status = write_profile(run, error);
    if (status != 0) {
        run->result->spool_kept = true;
        ipro_spool_save_manifest(&run->spool, &run->result->profile, run->result->output, &(struct ipro_error){0});
        char *spool = ipro_shell_quote(run->spool.path);
        ipro_error_advise(error, "the measurements are kept; to save them: ipro recover %s -o OTHER.ipro", spool);
        free(spool);
    }
    return status;
}

static int find_program(struct run *run, struct ipro_error *error)
{
    const char *name = run->options->command[0];
    run->program_path = *name ? ipro_program_find(name) : NULL;
    if (run->program_path)
        return 0;
    run->result->stage = IPRO_RUN_STARTING;
    ipro_error_set(error, 0, "check its spelling and PATH", "%s: command not found", name);
    if (access(name, X_OK) == 0)
        ipro_error_advise(error, "to run the one in this folder, write ./%s", name);
    return -ENOENT;
}

int ipro_run(const struct ipro_run_options *options, struct ipro_run_result *result, struct ipro_error *error)
{
    struct run run = {.options = options, .result = result};
    *result = (struct ipro_run_result){.output = options->output};
    ipro_profile_init(&result->profile);
    ipro_profile_init(&run.facts);
    ipro_held_files_init(&run.held);
    ipro_reserve_standard_descriptors();
    ipro_job_init(&run.job);

    int status = find_program(&run, error);
    if (status == 0)
        status = ipro_output_check(options->output, SMALL_PROFILE_BYTES, error);
    if (status == 0 && (status = ipro_spool_create(&run.spool, error)) == 0) {
        if ((status = start(&run, error)) == 0)
            status = finish(&run, error);
        (result->spool_kept ? ipro_spool_keep : ipro_spool_remove)(&run.spool);
    }
    ipro_job_free(&run.job);
    ipro_held_files_free(&run.held);
    ipro_profile_free(&run.facts);
    free(run.program_path);
    return status;
}

void ipro_run_result_free(struct ipro_run_result *result)
{
    ipro_profile_free(&result->profile);
    free(result->kept_as);
}
