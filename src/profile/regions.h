/* SPDX-License-Identifier: MIT */
/* How a profile holds regions: as values of these metrics, in contexts that have a region and no stack. */
#ifndef IPRO_PROFILE_REGIONS_H
#define IPRO_PROFILE_REGIONS_H

#include "profile/profile.h"

#define IPRO_METRIC_ITERATIONS "iterations"
#define IPRO_METRIC_LOOP_TIME "loop_time"                /* in a series, just before each point of iterations */
#define IPRO_METRIC_REGION_ELAPSED "region_elapsed_time" /* if several threads declared work in it */
#define IPRO_COUNTER_PREFIX "counter."
#define IPRO_WORK_PREFIX "work."
#define IPRO_METRIC_WORK_BYTES IPRO_WORK_PREFIX "bytes"
#define IPRO_METRIC_WORK_FLOPS IPRO_WORK_PREFIX "flops"
#define IPRO_METRIC_WORK_ITEMS IPRO_WORK_PREFIX "items"

#define IPRO_EVENT_REGION "region"
#define IPRO_EVENT_RANGE "range" /* need not nest with the others of its thread */

/* Times are wall seconds. */
struct ipro_region_figures {
    double visits;
    double total;
    double self;
    double min; /* of one visit, if there is any */
    double max;
    double squared;   /* the sum of the visits' squares */
    double continued; /* of `total`, what belongs to visits begun in a parent process or in a pause */
    double iterations;
};

void ipro_region_figures_merge(struct ipro_region_figures *sum, const struct ipro_region_figures *more);
/* At most once for a region and a location. */
void ipro_region_figures_store(struct ipro_profile *profile, ipro_id region, ipro_id location,
                               const struct ipro_region_figures *figures);

/* The same for many, which looks each metric up once. Starts with only its profile. */
struct ipro_region_storer {
    struct ipro_profile *profile;
    ipro_id metrics[sizeof(struct ipro_region_figures) / sizeof(double)];
};

void ipro_region_storer_add(struct ipro_region_storer *storer, ipro_id region, ipro_id location,
                            const struct ipro_region_figures *figures);

struct ipro_located_figures {
    ipro_id region;
    ipro_id location; /* key */
    struct ipro_region_figures figures;
};

typedef IPRO_SET(struct ipro_located_figures) ipro_region_places;

/* Each region at each location that has figures for it. The caller frees the set. */
ipro_region_places ipro_region_figures_load(const struct ipro_profile *profile);

/* Bytes or FLOPs, in any region. */
bool ipro_profile_declares_work(const struct ipro_profile *profile);

/* Puts the path of its region above each stack, as functions of the module IPRO_REGION_MODULE. */
#define IPRO_REGION_MODULE "[region]"
void ipro_profile_nest_stacks_in_regions(struct ipro_profile *profile);

#endif
