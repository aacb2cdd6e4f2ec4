/* SPDX-License-Identifier: MIT */
/* Turns the CPU time of some stacks into a share of the run's wall time. Threads side by side are in a function for as
 * long as the one that is longest in it. Threads and processes that come and go are in it for its share of all CPU
 * time. The larger of the two is taken. */
#ifndef IPRO_ANALYSIS_VERDICT_WEIGHTS_H
#define IPRO_ANALYSIS_VERDICT_WEIGHTS_H

#include "analysis/verdict/study.h"

struct ipro_weight {
    double cpu;
    double samples;
    double longest; /* wall seconds, on one thread */
    double samples_of_longest;
    double share; /* of the run, as it would be without ipro's own work */
    double bound; /* the same, with its sampling error */
};

/* A weight for each of `groups`; stacks in group 0 count for nothing. The caller frees it. */
struct ipro_weight *ipro_weigh_groups(const struct ipro_study *study, const ipro_id *group_of_stack, size_t groups);

typedef bool ipro_stack_test(const struct ipro_study *study, ipro_id stack, ipro_id subject);
/* Whether the stack has the role `subject`, and whether it is the program's work in the function `subject`. */
ipro_stack_test ipro_has_role, ipro_ends_in;

struct ipro_weight ipro_weigh(const struct ipro_study *study, ipro_stack_test *test, ipro_id subject);
#define ipro_weigh_role(study, role) ipro_weigh(study, ipro_has_role, role)
/* Threads that take turns at some code, as under a lock, are in it for longer than any one of them. Gives the weight's
 * bound, raised to what their turns may add up to, which is no more than their other work leaves. */
double ipro_bound_in_turns(const struct ipro_study *study, ipro_stack_test *test, ipro_id subject);
/* Fills in `share` and `bound`. */
void ipro_weight_settle(const struct ipro_study *study, struct ipro_weight *weight);
/* What a rule's threshold applies to: the share of the run, or under a filter the share of what passes it. */
double ipro_prominence(const struct ipro_study *study, const struct ipro_weight *weight);

/* From a stack to the part of it that ends in the frame to blame. */
typedef ipro_id ipro_blame(const struct ipro_study *study, ipro_id stack);
/* The last frame; the one that gave the stack its role; the last one before that outside the system's libraries. */
ipro_blame ipro_blame_leaf, ipro_blame_entry, ipro_blame_program;

struct ipro_culprit {
    ipro_id stack; /* 0 if no stack passed */
    double cpu;
};

/* The source line, or without lines the function, that is blamed for the most CPU time of the stacks that pass. */
struct ipro_culprit ipro_find_culprit(const struct ipro_study *study, ipro_stack_test *test, ipro_id subject,
                                      ipro_blame *blame);

#endif
