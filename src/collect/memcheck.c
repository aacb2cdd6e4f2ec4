/* SPDX-License-Identifier: MIT */
#include "collect/memcheck.h"

#include "code/program.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

/* The log is a pipe, since Valgrind would empty a file at each exec. */
int ipro_memcheck_prepare(struct ipro_memcheck *memcheck, char *const *command, const struct ipro_spool_folder *spool,
                          struct ipro_error *error)
{
    static const char *const options[] = {"valgrind",          "--tool=memcheck",       "--trace-children=yes",
                                          "--leak-check=full", "--show-leak-kinds=all", "--show-error-list=yes",
                                          "--num-callers=100", "--fullpath-after=",     "--vgdb=no",
                                          "--time-stamp=no"};
    *memcheck = (struct ipro_memcheck){.path = ipro_program_find("valgrind"), .pipe = -1};
    if (!memcheck->path)
        return ipro_refuse(error,
                           "install it (on Debian and Ubuntu: apt install valgrind); --heap finds leaks without it",
                           "--memcheck needs Valgrind, and there is no valgrind on the PATH");
    if (mkfifoat(spool->fd, "memcheck", 0600) != 0 ||
        (memcheck->pipe = openat(spool->fd, "memcheck", O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0)
        return ipro_fail(error, errno, "set IPRO_SPOOL_DIR to a local folder", "cannot make a pipe in %s", spool->path);
    fcntl(memcheck->pipe, F_SETPIPE_SZ, PIPE_BYTES);

    memcheck->log_option = ipro_format("--log-file=");
    for (const char *at = spool->path; *at; at++)
        ipro_append(&memcheck->log_option, "", *at == '%' ? "%c%%" : "%c", *at);
    ipro_append(&memcheck->log_option, "", "/memcheck");
    size_t count = 0;
    while (command[count])
        count++;
    char **word = memcheck->command = ipro_alloc(IPRO_COUNT_OF(options) + count + 3, sizeof *word);
    word = mempcpy(word, options, sizeof options);
    *word++ = memcheck->log_option;
    *word++ = "--";
    memcpy(word, command, count * sizeof *word);
    return 0;
}

void ipro_memcheck_drain(struct ipro_memcheck *memcheck)
{
    for (ssize_t count = memcheck->path ? 1 : 0; count > 0; memcheck->log.count += count > 0 ? (size_t)count : 0) {
        memcheck->log.items =
            ipro_grow(memcheck->log.items, &memcheck->log.capacity, memcheck->log.count + PIPE_BYTES, 1);
        count = read(memcheck->pipe, memcheck->log.items + memcheck->log.count, PIPE_BYTES);
    }
}

void ipro_memcheck_free(struct ipro_memcheck *memcheck)
{
    if (memcheck->path && memcheck->pipe >= 0)
        close(memcheck->pipe);
    free(memcheck->path);
    free(memcheck->command);
    free(memcheck->log_option);
    free(memcheck->log.items);
}
