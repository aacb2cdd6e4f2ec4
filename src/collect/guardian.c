/* SPDX-License-Identifier: MIT */
#include "collect/guardian.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STDERR_SECONDS = 10, DYING_NS = 1000000000, POLL_MICROSECONDS = 20000 };

static void release_stderr(int signal_number)
{
    int saved_errno = errno, nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    (void)signal_number;
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    errno = saved_errno;
}

/* A launcher that waits for stderr to close then shows the summary, but is never held up for long. */
static void release_stderr_soon(void)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = release_stderr, .sa_flags = SA_RESTART}, NULL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    alarm(STDERR_SECONDS);
}

bool ipro_guardian_fork(struct ipro_guardian *guardian, struct ipro_job *job)
{
    int lifeline[2];
    *guardian = (struct ipro_guardian){0};
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return false;
    int pid = fork();
    if (pid == 0) {
        setsid();
        prctl(PR_SET_NAME, "ipro-guardian");
        close(lifeline[1]);
        close(job->witness.socket);
        for (char nothing; read(lifeline[0], &nothing, 1) < 0 && errno == EINTR;)
            ;
        release_stderr_soon();
        return true;
    }
    close(lifeline[0]);
    if (pid < 0) {
        close(lifeline[1]);
        return false;
    }
    *guardian = (struct ipro_guardian){pid, lifeline[1]};
    IPRO_PUSH(job->strangers, {pid, getpid()});
    return false;
}

void ipro_guardian_dismiss(struct ipro_guardian *guardian)
{
    if (guardian->pid == 0)
        return;
    if (waitpid(guardian->pid, NULL, WNOHANG) == 0 && kill(guardian->pid, SIGKILL) == 0)
        waitpid(guardian->pid, NULL, 0);
    close(guardian->lifeline);
    *guardian = (struct ipro_guardian){0};
}

static bool read_once(struct ipro_recording *recording, const struct ipro_spool_folder *spool, bool is_last)
{
    ipro_recording_init(recording);
    ipro_recording_read(recording, spool->fd, is_last);
    return ipro_recording_add_survivors(recording, spool->path);
}

bool ipro_guardian_read_spool(struct ipro_recording *recording, const struct ipro_spool_folder *spool)
{
    for (uint64_t deadline_ns = ipro_monotonic_ns() + DYING_NS; ipro_monotonic_ns() < deadline_ns;) {
        if (!read_once(recording, spool, false))
            return false;
        ipro_recording_free(recording);
        usleep(POLL_MICROSECONDS);
    }
    return read_once(recording, spool, true);
}

/* An image with a later event, such as an exec, gets its end from that. */
void ipro_guardian_end_images(struct ipro_recording *recording, uint64_t end_ns)
{
    IPRO_SET(struct {
        int pid; /* key */
        const struct ipro_life_event *event;
    }) latest;
    IPRO_SET_INIT(latest, pid);
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct ipro_life_event *event = &recording->events.items[i];
        ipro_id id = IPRO_SET_ADD(latest, event->pid, event);
        if (event->time_ns > latest.items[id].event->time_ns)
            latest.items[id].event = event;
    }
    for (size_t id = 1; id < latest.count; id++) {
        const struct ipro_life_event *event = latest.items[id].event;
        if (ipro_life_starts_image(event) && !recording->images.items[event->image].end_ns)
            recording->images.items[event->image].end_ns = end_ns > event->time_ns ? end_ns : event->time_ns;
    }
    ipro_set_free(&latest.set);
}
