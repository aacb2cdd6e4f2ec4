/* SPDX-License-Identifier: MIT */
/* Where an OTF2 archive goes. It is NAME.otf2, NAME.def and the folder NAME, and appears only once it is whole. */
#ifndef IPRO_FORMATS_OTF2_FOLDER_H
#define IPRO_FORMATS_OTF2_FOLDER_H

#include "base/error.h"

#include <stdbool.h>

struct ipro_otf2_folder {
    char *path;
    char *name;
    char *temporary; /* the folder to write in */
    bool is_anchor;  /* `path` was NAME.otf2, and is now NAME; otherwise it is a new folder for traces.otf2 */
};

/* Refuses to replace anything but an empty folder. */
int ipro_otf2_folder_open(struct ipro_otf2_folder *folder, const char *path, struct ipro_error *error);
/* Puts the archive in its place if `result` is 0, and releases the folder. Gives the final result. */
int ipro_otf2_folder_close(struct ipro_otf2_folder *folder, int result, struct ipro_error *error);

#endif
