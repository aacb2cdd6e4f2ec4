/* SPDX-License-Identifier: MIT */
/* Takes the run's settings out of the environment, so that the program sees only what it was given, and puts them
 * back into the environment of each program that it starts. */
#ifndef IPRO_RUNTIME_ENVIRONMENT_H
#define IPRO_RUNTIME_ENVIRONMENT_H

#include "spool/handover.h"

extern struct ipro_settings ipro_settings;

/* False when this process was not started under ipro. */
bool ipro_environment_take_settings(char *const *environment);
/* Empty unless that succeeded. */
char *ipro_environment_runtime_path(void);
void ipro_environment_hide(char **initial_environment);

/* Declares `name` as the environment to pass in place of `given`. A small one lives on the stack, and a
 * large one in room that the thread keeps, since a child of vfork cannot free anything. */
#define IPRO_CHILD_ENVIRONMENT(name, given) \
    size_t name##_words = ipro_environment_words(given); \
    char *name##_room[ipro_environment_fits_the_stack(name##_words) ? name##_words : 1]; \
    char *const *(name) = ipro_environment_for_child(name##_room, name##_words, given)

size_t ipro_environment_words(char *const *given);
bool ipro_environment_fits_the_stack(size_t words);
char *const *ipro_environment_for_child(char **room, size_t words, char *const *given);

#endif
