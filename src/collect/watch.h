/* SPDX-License-Identifier: MIT */
/* Looks at the run's processes from outside now and then, for their CPU time and resident memory. */
#ifndef IPRO_COLLECT_WATCH_H
#define IPRO_COLLECT_WATCH_H

#include "collect/recording.h"
#include "collect/spool_folder.h"

struct ipro_watched {
    int pid; /* key */
    bool is_live;
    uint64_t start_ns; /* of its last image */
};

struct ipro_watch {
    const struct ipro_spool_folder *spool;
    uint64_t least_interval_ns;
    uint64_t first_ns;
    uint64_t next_ns;
    IPRO_SET(struct ipro_watched) processes;
};

void ipro_watch_init(struct ipro_watch *watch, const struct ipro_spool_folder *spool, uint64_t least_interval_ns);
/* Adds to the spool if it is time. The interval grows with the run, so the file grows only with its logarithm. */
void ipro_watch_poll(struct ipro_watch *watch);
void ipro_watch_free(struct ipro_watch *watch);

void ipro_read_usage(struct ipro_recording *recording, int spool_fd);

#endif
