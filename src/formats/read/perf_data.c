/* SPDX-License-Identifier: MIT */
/* perf.data is read by the installed perf, which alone knows its version's records and where its symbols are. */
#include "formats/read/readers.h"

#include "code/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HEADER_SIZE_AT = 8, DATA_AT = 40, PIPE_HEADER_BYTES = 16, INPUT_FD = 3 };

bool ipro_perf_data_sniff(const struct ipro_input *input)
{
    return ipro_after(input->bytes.start, "PERFILE2");
}

static int check_length(const struct ipro_input *input)
{
    const char *bytes = input->bytes.start;
    size_t size = input->bytes.size;
    if (size >= PIPE_HEADER_BYTES && ipro_word_at(bytes + HEADER_SIZE_AT, 8, false) == PIPE_HEADER_BYTES)
        return 0;
    if (size < DATA_AT + 16 || ipro_word_at(bytes + DATA_AT, 8, false) > size ||
        ipro_word_at(bytes + DATA_AT + 8, 8, false) > size - ipro_word_at(bytes + DATA_AT, 8, false))
        return ipro_bad_byte(input, size, "the file ends within its samples");
    return 0;
}

/* The file may have come packed, so perf gets a copy. -1 on failure. */
static int copy_to_memory(const struct ipro_bytes *bytes)
{
    int fd = memfd_create("perf.data", MFD_CLOEXEC);
    for (ssize_t done = 0, count; fd >= 0 && (size_t)done < bytes->size; done += count) {
        if ((count = write(fd, bytes->start + done, bytes->size - (size_t)done)) < 0) {
            close(fd);
            return -1;
        }
    }
    return fd;
}

/* Without DEBUGINFOD_URLS, so that it stays off the network. Once any field is named, a tracepoint's stack must be. */
static int start_perf(const char *perf, const int *fds, pid_t *pid)
{
    static const char *const words[] = {"perf", "script",          "--force", "--header", "-F", "+pid,+ip,+sym,+dso",
                                        "-i",   "/proc/self/fd/3", NULL};
    IPRO_VECTOR(const char *) variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!ipro_after(*variable, "DEBUGINFOD_URLS="))
            IPRO_PUSH(variables, *variable);
    IPRO_PUSH(variables, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int target = STDOUT_FILENO; target <= INPUT_FD; target++)
        posix_spawn_file_actions_adddup2(&actions, fds[target - STDOUT_FILENO], target);
    int code = posix_spawn(pid, perf, &actions, NULL, (char **)words, (char **)variables.items);
    posix_spawn_file_actions_destroy(&actions);
    free(variables.items);
    return code;
}

static int run_perf(struct ipro_input *input, const char *perf)
{
    int output[2] = {-1, -1}, messages = memfd_create("messages", MFD_CLOEXEC), data = copy_to_memory(&input->bytes);
    pid_t pid = 0;
    int code = messages < 0 || data < 0 || pipe2(output, O_CLOEXEC) != 0
                   ? errno
                   : start_perf(perf, (int[]){output[1], messages, data}, &pid);
    close(output[1]);
    close(data);
    input->bytes.size = 0;
    int result =
            code ? ipro_fail(input->error, code, NULL, "cannot run %s", perf) : ipro_input_load(input, output[0], 0),
        status = 0;
    close(output[0]);
    if (pid > 0)
        waitpid(pid, &status, 0);
    char said[300] = "";
    if (pread(messages, said, sizeof said - 1, 0) < 0)
        *said = '\0';
    for (char *end = said; (end = strchr(end, '\n'));)
        *end = ' ';
    close(messages);
    if (result == 0 && status != 0)
        return ipro_refuse(input->error,
                           "if the file is whole, use perf script where it was recorded, and give ipro that text",
                           "perf script failed on %s: %s", input->path, said);
    if (*said)
        ipro_profile_note(input->profile, "imported", "perf script said: %s", said);
    return result;
}

int ipro_perf_data_read(struct ipro_input *input)
{
    int result = check_length(input);
    char *perf = ipro_program_find("perf");
    if (result == 0 && !perf)
        result = ipro_refuse(input->error,
                             "install it (on Debian: apt install linux-perf), or give ipro the text of perf script",
                             "%s is read through perf, and there is no perf on the PATH", input->path);
    if (result == 0)
        result = run_perf(input, perf);
    free(perf);
    return result == 0 ? ipro_perf_script_read(input) : result;
}
