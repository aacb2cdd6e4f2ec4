/* SPDX-License-Identifier: MIT */
/* DLB's start and end, which programs that use TALP call. Under ipro there is nothing to set up. */
#ifndef IPRO_DLB_H
#define IPRO_DLB_H

#include "dlb_talp.h"

#ifdef __cplusplus
extern "C" {
#endif

int DLB_Init(int cpus, const void *mask, const char *arguments) IPRO_DLB_(Init);
int DLB_Finalize(void) IPRO_DLB_(Finalize);
const char *DLB_Strerror(int result) IPRO_DLB_(Strerror);

#ifdef __cplusplus
}
#endif

#endif
