/* SPDX-License-Identifier: MIT */
/* The spool of libipro's own recorder, which serves where the runtime is not loaded. */
#ifndef IPRO_LIBIPRO_OWN_SPOOL_H
#define IPRO_LIBIPRO_OWN_SPOOL_H

#include <stdbool.h>

/* For a static program under `ipro run`, which has the run's settings but cannot load its runtime. */
bool ipro_own_spool_join_run(void);
/* Has ipro make one. `output` is the file that `ipro recover` is to write after a crash; it may be NULL. */
bool ipro_own_spool_create(const char *output);
/* These two do nothing without a spool of our own. */
void ipro_own_spool_note_exit(void);
void ipro_own_spool_remove(void);

/* Outputs fall to the process that asked for them, or to its forked children once it has gone, as a daemon's has. */
void ipro_own_spool_note_starter(void);
bool ipro_own_spool_falls_to_us(void);

#endif
