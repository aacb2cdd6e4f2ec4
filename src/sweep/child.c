/* SPDX-License-Identifier: MIT */
#include "sweep/child.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void ipro_sweep_child_init(struct ipro_sweep_child *child, char **own_argv)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    *child = (struct ipro_sweep_child){0};
    sigemptyset(&child->watched);
    for (size_t i = 0; i < IPRO_COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&child->watched, endings[i]);
    }
    sigaddset(&child->watched, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child->watched, &child->original_mask);
    ipro_witness_start(&child->witness, own_argv);
}

void ipro_sweep_child_free(struct ipro_sweep_child *child)
{
    ipro_witness_stop(&child->witness);
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
}

int ipro_sweep_child_fork(struct ipro_sweep_child *child, int log, struct ipro_error *error)
{
    int sweep = getpid();
    fflush(NULL);
    int pid = fork();
    if (pid < 0)
        return ipro_fail(error, errno, "give the same command again to resume", "cannot start a run");
    if (pid > 0)
        return child->pid = pid;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != sweep)
        _exit(EXIT_FAILURE);
    close(child->witness.socket);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
    return 0;
}

/* Gives whether there was one. */
static bool take_signal(struct ipro_sweep_child *child, time_t seconds)
{
    int number = sigtimedwait(&child->watched, NULL, &(struct timespec){.tv_sec = seconds});
    if (number <= 0 || number == SIGCHLD)
        return number > 0;
    if (!child->interruption)
        child->interruption = number;
    /* Not one that the whole group got: a second Ctrl-C makes mpirun give up its ranks. */
    if (child->pid > 0 && !ipro_witness_saw(&child->witness, number))
        kill(child->pid, number);
    return true;
}

bool ipro_sweep_child_wait(struct ipro_sweep_child *child)
{
    take_signal(child, 1);
    if (waitpid(child->pid, &child->wait_status, WNOHANG) == 0)
        return false;
    child->pid = 0;
    return true;
}

bool ipro_sweep_child_was_interrupted(struct ipro_sweep_child *child)
{
    while (take_signal(child, 0))
        ;
    return child->interruption != 0;
}
