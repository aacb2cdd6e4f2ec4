/* SPDX-License-Identifier: MIT */
/* Naming the addresses of a file that has only those and a map of its process, from the binaries on this machine. */
#ifndef IPRO_FORMATS_READ_MAPPED_CODE_H
#define IPRO_FORMATS_READ_MAPPED_CODE_H

#include "code/binary.h"
#include "formats/read/building.h"

struct ipro_code_mapping {
    uint64_t start, end, offset;
    const char *path;
    const char *build_id; /* NULL or empty if it is not known */
};

struct ipro_code_address {
    uint64_t address; /* key */
    size_t first_frame, frame_count;
};

struct ipro_mapped_code {
    IPRO_VECTOR(struct ipro_code_mapping) mappings;
    IPRO_SET(struct ipro_code_address) addresses;
    IPRO_VECTOR(ipro_id) frames; /* of one address: its function, and then what was inlined into it */
};

void ipro_mapped_code_init(struct ipro_mapped_code *code);
void ipro_mapped_code_free(struct ipro_mapped_code *code);
/* Gives frames to each address that has none. A binary that is not the one that was mapped is not used. */
void ipro_mapped_code_name(struct ipro_mapped_code *code, const struct ipro_input *input);
ipro_id ipro_mapped_code_extend(const struct ipro_mapped_code *code, struct ipro_profile *profile, ipro_id stack,
                                ipro_id address);

/* Gives the descriptor to close after the binary, or -1 if that is no ELF file. */
int ipro_open_code(struct ipro_binary *binary, const char *path);

#endif
