/* SPDX-License-Identifier: MIT */
/* The .ipro file: a SQLite database, described in docs/file-format.md. */
#ifndef IPRO_PROFILE_STORE_H
#define IPRO_PROFILE_STORE_H

#include "base/error.h"
#include "profile/profile.h"

#include <stdio.h>

enum { IPRO_STORE_APPLICATION_ID = 0x6970726f /* "ipro" */, IPRO_STORE_VERSION = 1 };

/* A column of values, once inflated: a 4-byte step in context id for each, and then 8 bytes for each. */
enum { IPRO_STORE_VALUE_BYTES = 12 };

/* Whether a file that starts with these bytes is, or was before it was cut, an ipro profile. */
bool ipro_store_sniff(const uint8_t *head, size_t size);
/* Into a profile that has just been initialised. The file is checked throughout, and never changed. */
int ipro_store_read(struct ipro_profile *profile, const char *path, struct ipro_error *error);
/* The same for the bytes of a file, which it frees. */
int ipro_store_read_bytes(struct ipro_profile *profile, const char *path, uint8_t *bytes, size_t size,
                          struct ipro_error *error);
int ipro_store_write(const struct ipro_profile *profile, FILE *stream, struct ipro_error *error);

#endif
