/* SPDX-License-Identifier: MIT */
/* What a processor's numbers stand for. */
#ifndef IPRO_INFO_DESIGNS_H
#define IPRO_INFO_DESIGNS_H

/* All zeros if it is not in the tables. */
struct ipro_design {
    const char *code_name;
    const char *microarchitecture;
    int dispatch_width; /* 0 where the cores are of two kinds */
};

struct ipro_design ipro_x86_design(const char *vendor, long family, long model, long stepping);
struct ipro_design ipro_aarch64_design(long implementer, long part);
/* NULL if it is not in the table. */
const char *ipro_aarch64_vendor(long implementer);

#endif
