/* SPDX-License-Identifier: MIT */
#include "collect/standalone.h"

#include "base/files.h"
#include "base/text.h"
#include "collect/collect.h"
#include "collect/run_facts.h"
#include "collect/spool_folder.h"
#include "sys/processes.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MAX_COMMAND_BYTES = 1 << 20 };

int ipro_standalone_start(int pid, const char *output, char **spool_path, struct ipro_error *error)
{
    struct ipro_spool_folder spool;
    int result = ipro_spool_create(&spool, error);
    if (result != 0)
        return result;
    size_t size = 0;
    char *path = ipro_format("/proc/%d/cmdline", pid),
         *words = ipro_read_file(AT_FDCWD, path, MAX_COMMAND_BYTES, &size);
    IPRO_VECTOR(char *) command = {0};
    for (char *word = words; word && word < words + size; word += strlen(word) + 1)
        IPRO_PUSH(command, word);
    IPRO_PUSH(command, NULL);
    char *program = ipro_format("/proc/%d/exe", pid);
    char *usual_output = ipro_format("%.200s.ipro", command.items[0] ? ipro_base_name(command.items[0]) : "recovered");

    struct ipro_profile facts;
    ipro_profile_init(&facts);
    ipro_add_run_facts(&facts, command.items, program);
    ipro_profile_set_text(&facts, IPRO_KEY_RECORDED_BY, "libipro");
    result = ipro_spool_save_manifest(&spool, &facts, output ? output : usual_output, error);
    *spool_path = result == 0 ? ipro_format("%s", spool.path) : NULL;
    (result == 0 ? ipro_spool_keep : ipro_spool_remove)(&spool);

    ipro_profile_free(&facts);
    free(usual_output);
    free(program);
    free(command.items);
    free(words);
    free(path);
    return result;
}

/* The caller's last image ends at the moment that it asked. Gives when its first began. */
static uint64_t stop_the_clock(struct ipro_recording *recording, int pid, uint64_t at_ns)
{
    const struct ipro_life_event *last = NULL;
    uint64_t start_ns = at_ns;
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct ipro_life_event *event = &recording->events.items[i];
        start_ns = event->time_ns < start_ns ? event->time_ns : start_ns;
        if (ipro_life_starts_image(event) && event->pid == pid && (!last || event->time_ns > last->time_ns))
            last = event;
    }
    struct ipro_raw_image *image = last ? &recording->images.items[last->image] : NULL;
    if (image && !image->exited) {
        image->end_ns = at_ns;
        image->end_cpu_ns = ipro_live_cpu_ns(pid);
        image->exited = image->is_live = true;
    }
    return start_ns;
}

int ipro_standalone_write(const char *spool_path, int pid, uint64_t at_ns, bool is_alone, const char *output,
                          struct ipro_error *error)
{
    struct ipro_spool_folder spool = {.fd = open(spool_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (spool.fd < 0)
        return ipro_fail(error, errno, "keep it until the program has ended", "cannot open the spool %s", spool_path);
    struct ipro_profile profile;
    struct ipro_recording recording;
    ipro_profile_init(&profile);
    ipro_spool_load_manifest(&spool, &profile);
    ipro_recording_init(&recording);
    recording.only_pid = is_alone ? pid : 0;
    ipro_recording_read(&recording, spool.fd, false);
    close(spool.fd);
    ipro_profile_set_number(&profile, "wall_time", (double)(at_ns - stop_the_clock(&recording, pid, at_ns)) / 1e9);
    ipro_recording_add_survivors(&recording, spool_path);
    ipro_collect(&profile, &recording, NULL, false);
    ipro_recording_free(&recording);

    char *kept_as;
    int result = ipro_save_profile(&profile, output, IPRO_REPLACE_A_PROFILE, &kept_as, error);
    free(kept_as);
    ipro_profile_free(&profile);
    return result;
}

int ipro_standalone_finish(const char *spool_path, struct ipro_error *error)
{
    struct ipro_spool_folder spool;
    int result = ipro_spool_adopt(&spool, spool_path, error);
    if (result != 0)
        return result;
    struct ipro_recording recording;
    ipro_recording_init(&recording);
    ipro_recording_read(&recording, spool.fd, false);
    (ipro_recording_add_survivors(&recording, spool_path) ? ipro_spool_keep : ipro_spool_remove)(&spool);
    ipro_recording_free(&recording);
    return 0;
}
