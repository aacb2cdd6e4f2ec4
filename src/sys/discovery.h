/* SPDX-License-Identifier: MIT */
/* Having hwloc read the whole machine from the kernel's files alone: no plug-in, no CPUID, no change of affinity. */
#ifndef IPRO_SYS_DISCOVERY_H
#define IPRO_SYS_DISCOVERY_H

#include "base/error.h"

#include <hwloc.h>

int ipro_discover(hwloc_topology_t *hwloc, struct ipro_error *error);

#endif
