/* SPDX-License-Identifier: MIT */
/* The version of Caliper whose interface these headers follow. */
#ifndef IPRO_CALIPER_CONFIG_H
#define IPRO_CALIPER_CONFIG_H

#define CALIPER_MAJOR_VERSION 2
#define CALIPER_MINOR_VERSION 14
#define CALIPER_PATCH_VERSION 0
#define CALIPER_VERSION "2.14.0 (ipro)"
#define CALIPER_IS_IPRO 1

#endif
