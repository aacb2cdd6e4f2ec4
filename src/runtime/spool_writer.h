/* SPDX-License-Identifier: MIT */
/* This process's spool file. Everything but ipro_spool_open is async-signal-safe and lock-free.
 * No descriptor is kept or needed to grow it, and a page is never touched before the file system has granted it,
 * since touching one on a full disk would kill the program with SIGBUS. */
#ifndef IPRO_RUNTIME_SPOOL_WRITER_H
#define IPRO_RUNTIME_SPOOL_WRITER_H

#include "spool/spool.h"

#include <stdbool.h>
#include <stddef.h>

/* NULL when this process is not being recorded. */
extern struct ipro_spool_header *ipro_spool;

/* Makes a new file, letting go of one inherited from the parent. Call it while the process has one thread. */
bool ipro_spool_open(const char *folder, enum ipro_spool_origin origin, int parent_pid);

/* Forked children will read records of their parent's, so they must not let go of its file. */
void ipro_spool_keep_mapped(void);
void ipro_spool_note_exit(void);

/* Zeroed room for a record, or NULL when there is none. `cell` may be NULL. */
void *ipro_spool_reserve(size_t bytes, uint32_t *cell);
void *ipro_spool_at(uint32_t cell);

static inline void ipro_spool_publish(struct ipro_record *record, enum ipro_record_type type)
{
    atomic_store_explicit(&record->type, type, memory_order_release);
}

static inline void ipro_spool_count_loss(enum ipro_spool_loss kind)
{
    if (ipro_spool)
        atomic_fetch_add_explicit(&ipro_spool->losses[kind], 1, memory_order_relaxed);
}

#endif
