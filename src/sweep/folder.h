/* SPDX-License-Identifier: MIT */
/* A sweep's folder. A run is a result exactly when its file is at POINT/REPEAT.ipro, and it is moved there only once it
 * has succeeded; so there is no list to keep in step, and a kill at any moment loses at most the run in hand.
 * All else is under .sweep/, which readers of the folder pass over. */
#ifndef IPRO_SWEEP_FOLDER_H
#define IPRO_SWEEP_FOLDER_H

#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>

struct ipro_sweep_folder {
    const char *path;
    int sweep_lock; /* this process's own */
    int run_lock;   /* which its forks hold too */
    char *scratch;  /* the profile of the run in hand */
};

enum ipro_sweep_file { IPRO_SWEEP_RESULT, IPRO_SWEEP_FAILED, IPRO_SWEEP_LOG };

/* `recipe` is a text that says what is run. Refuses a folder that holds results of another, or other things. */
int ipro_sweep_folder_check(const char *path, const char *recipe, struct ipro_error *error);
/* Creates and locks it. It waits, and says so, while a killed sweep's run lives on. Close it in either case. */
int ipro_sweep_folder_open(struct ipro_sweep_folder *folder, const char *path, const char *recipe, FILE *messages,
                           struct ipro_error *error);
void ipro_sweep_folder_close(struct ipro_sweep_folder *folder);

char *ipro_sweep_file_path(const char *path, enum ipro_sweep_file kind, const char *point_name, long repeat);
bool ipro_sweep_has_result(const char *path, const char *point_name, long repeat);
/* Whether the folder has points that differ in that parameter, from this sweep or an earlier one. */
bool ipro_sweep_parameter_varies(const char *path, size_t parameter);

/* Gives a descriptor of the run's emptied log, or a negative errno. */
int ipro_sweep_folder_open_log(const struct ipro_sweep_folder *folder, const char *point_name, long repeat,
                               struct ipro_error *error);
/* Moves the scratch profile to its place as a result, or among the failed. */
int ipro_sweep_folder_keep(const struct ipro_sweep_folder *folder, enum ipro_sweep_file kind, const char *point_name,
                           long repeat, struct ipro_error *error);

#endif
