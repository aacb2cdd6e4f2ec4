/* SPDX-License-Identifier: MIT */
/* When a job fails, its launcher kills each rank's whole process group, ipro included. A guardian is a copy of ipro in
 * a session of its own, which sleeps until then and finishes the work. */
#ifndef IPRO_COLLECT_GUARDIAN_H
#define IPRO_COLLECT_GUARDIAN_H

#include "collect/job.h"
#include "collect/spool_folder.h"

struct ipro_guardian {
    int pid; /* 0 if there is none */
    int lifeline;
};

/* Like fork, it returns twice: with false at once in ipro, and with true in the guardian at the moment that ipro dies.
 * The guardian must end with _exit. Call it after the job has started, whose survivors then leave the guardian out. */
bool ipro_guardian_fork(struct ipro_guardian *guardian, struct ipro_job *job);
void ipro_guardian_dismiss(struct ipro_guardian *guardian);

/* Initialises and fills `recording` once the processes have died too, or after a moment. Gives whether any live on. */
bool ipro_guardian_read_spool(struct ipro_recording *recording, const struct ipro_spool_folder *spool);
/* Gives that end to each image whose own end nobody saw. */
void ipro_guardian_end_images(struct ipro_recording *recording, uint64_t end_ns);

#endif
