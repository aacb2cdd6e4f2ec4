/* SPDX-License-Identifier: MIT */
#ifndef IPRO_RUNTIME_EXPORT_H
#define IPRO_RUNTIME_EXPORT_H

#define IPRO_EXPORT __attribute__((visibility("default")))

#endif
