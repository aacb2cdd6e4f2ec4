/* SPDX-License-Identifier: MIT */
/* Reading any profile. Its format is told by its content, through one table that also drives --help and the tests. */
#ifndef IPRO_FORMATS_READ_RECOGNISE_H
#define IPRO_FORMATS_READ_RECOGNISE_H

#include "formats/read/readers.h"

struct ipro_reader {
    const char *name;
    const char *description;
    ipro_format_sniffer *sniff;
    ipro_format_reader *read;
};

/* In the order in which they are tried. Ends with a NULL name. */
extern const struct ipro_reader ipro_readers[];

/* Each reads into a profile that has just been initialised. The path - is standard input. */
int ipro_read_profile(struct ipro_profile *profile, const char *path, struct ipro_error *error);
/* `executable` may be NULL. */
int ipro_read_profile_of(struct ipro_profile *profile, const char *path, const char *executable,
                         struct ipro_error *error);
/* For an input that has its bytes, which it frees. `only` may be NULL, for any format. */
int ipro_read_input(struct ipro_input *input, const struct ipro_reader *only);

#endif
