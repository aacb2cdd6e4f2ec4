/* SPDX-License-Identifier: MIT */
/* What the rules of the verdict know of a run, worked out once. */
#ifndef IPRO_ANALYSIS_VERDICT_STUDY_H
#define IPRO_ANALYSIS_VERDICT_STUDY_H

#include "analysis/selection.h"
#include "analysis/verdict/roles.h"
#include "profile/pop.h"

static const double ipro_crowded_stretch = 1.25;

/* CPU time outside MPI's calls and OpenMP's waits. */
struct ipro_work {
    double seconds;
    double samples;
    ipro_id stack;
    ipro_id location;
};

struct ipro_thread_load {
    double cpu;
    double busy;    /* the part of it that is work */
    double own;     /* wall seconds in ipro's code; for a process, of its thread with the most */
    double stretch; /* wall time for each second of CPU time: above 1 if it had to queue for a core */
};

struct ipro_study {
    const struct ipro_selection *selection;
    const struct ipro_profile *profile;
    bool is_filtered;
    struct ipro_pop_job job;
    struct ipro_pop whole; /* of the job; num_cpus is 0 without one */
    size_t processes;      /* of the job */
    bool is_of_job;        /* `elapsed` is the job's region Global, and not the command's wall time */
    double elapsed;        /* what gains are shares of; NAN if the run's end was not seen */
    double cpu;            /* of the whole run, whatever the filter */
    double busy;           /* these three are of what passes the filter */
    double unsampled;
    double samples;
    double stretch;                     /* of all threads together */
    bool missed_ticks;                  /* its threads mostly ran between the kernel's ticks */
    double own_share;                   /* of `elapsed`, what ipro's own work took */
    struct ipro_stack_role *roles;      /* by stack */
    struct ipro_thread_load *loads;     /* by location */
    IPRO_VECTOR(struct ipro_work) work; /* location by location */
};

void ipro_study_init(struct ipro_study *study, const struct ipro_selection *selection);
void ipro_study_free(struct ipro_study *study);

/* The wall time that one process of the job spent outside MPI. */
double ipro_outside_mpi(const struct ipro_pop *process);

#endif
