/* SPDX-License-Identifier: MIT */
/* The scan for leaks at the exit: finds the roots, and books each block's fate with its site. */
#ifndef IPRO_RUNTIME_HEAP_LEAKS_H
#define IPRO_RUNTIME_HEAP_LEAKS_H

#include "spool/heap.h"

#include <stddef.h>

/* Ends the table of blocks. See ipro_heap_end for `libc_frames`. */
enum ipro_scan_state ipro_scan_for_leaks(size_t libc_frames);

#endif
