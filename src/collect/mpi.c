/* SPDX-License-Identifier: MIT */
/* Puts ranks, MPI's calls and the traffic between ranks into a profile. */
#include "collect/marks.h"

#include "profile/pop.h"

#include <math.h>

static void add_ranks(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    for (size_t i = 0; i < recording->images.count; i++) {
        const struct ipro_raw_image *image = &recording->images.items[i];
        const struct ipro_raw_parallel *parallel = &image->parallel;
        if (parallel->mpi_state == IPRO_MPI_UNKNOWN)
            ipro_profile_note(
                profile, "mpi",
                "The program uses an MPI that ipro does not know (%s), so its calls and efficiencies are not "
                "measured. If it has the binary interface of Open MPI or MPICH, set IPRO_MPI=openmpi or mpich.",
                *parallel->library ? parallel->library : "it gives no version");
        if (parallel->mpi_state == IPRO_MPI_STARTING)
            ipro_profile_note(profile, "mpi", "A process never came back from MPI_Init, and is not counted as a rank.");
        if (parallel->mpi_state < IPRO_MPI_RUNNING)
            continue;
        profile->locations.items[image->location].rank = parallel->rank;
        ipro_profile_set_number(profile, IPRO_KEY_MPI_SIZE,
                                fmax(parallel->size, ipro_profile_number(profile, IPRO_KEY_MPI_SIZE)));
        ipro_profile_set_text(profile, "mpi_library", parallel->library);
    }
}

static void add_call(struct ipro_profile *profile, const struct ipro_recording *recording,
                     const struct ipro_raw_mpi *call)
{
    const struct ipro_raw_mark *mark = &recording->marks.items[call->mark];
    if (mark->waits.count == 0)
        return;
    ipro_id site = call->site.frame ? IPRO_SET_ADD(profile->stacks, 0, call->site.frame) : 0;
    ipro_id stack =
        IPRO_SET_ADD(profile->stacks, site, ipro_profile_add_named_frame(profile, call->name, IPRO_MPI_MODULE));
    ipro_id context = IPRO_SET_ADD(profile->contexts, mark->region, stack),
            thread = recording->threads.items[mark->thread].location;
    double period = ipro_image_of_thread(recording, mark->thread)->timing.seconds_per_tick;
    IPRO_PUSH(profile->values, {(double)mark->waits.count, context, thread,
                                ipro_profile_add_metric(profile, IPRO_METRIC_MPI_CALLS, "count")});
    IPRO_PUSH(profile->values, {(double)mark->waits.ticks * period, context, thread,
                                ipro_profile_add_metric(profile, IPRO_METRIC_MPI_TIME, "s")});
    if (!call->has_bytes)
        return;
    ipro_id bytes = ipro_profile_add_metric(profile, IPRO_METRIC_MPI_BYTES, "bytes");
    IPRO_PUSH(profile->values, {(double)call->bytes, context, thread, bytes});
    for (int size = 0; size < IPRO_SIZE_CLASSES; size++)
        if (call->sizes[size] > 0)
            IPRO_SET_ADD(profile->distributions, floor(ldexp(1, size - 1)), ldexp(1, size) - 1,
                         (double)call->sizes[size], context, thread, bytes);
}

struct peer {
    int64_t rank; /* key */
    ipro_id location;
};

/* The other rank may be in another file as yet, so it is a location of its own kind. */
static void add_traffic(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    IPRO_SET(struct peer) peers;
    IPRO_SET_INIT(peers, rank);
    for (const struct ipro_raw_mark *mark = recording->marks.items + 1;
         mark < recording->marks.items + recording->marks.count; mark++) {
        if (mark->kind != IPRO_KIND_TRAFFIC || mark->traffic.peer < 0)
            continue;
        ipro_id id = IPRO_SET_ADD(peers, .rank = mark->traffic.peer);
        if (!peers.items[id].location)
            peers.items[id].location =
                IPRO_SET_ADD(profile->locations, .kind = ipro_intern(&profile->strings, "peer"), .number = IPRO_UNKNOWN,
                             .rank = mark->traffic.peer, .parent_pid = IPRO_UNKNOWN);
        ipro_id own = ipro_image_of_thread(recording, mark->thread)->location, other = peers.items[id].location;
        struct ipro_edge edge = {
            (double)mark->traffic.messages, ipro_profile_add_metric(profile, IPRO_METRIC_MESSAGES, "count"),
            .source = mark->traffic.is_fetched ? other : own, .target = mark->traffic.is_fetched ? own : other};
        ipro_set_add(&profile->edges.set, &edge);
        edge.value = (double)mark->traffic.bytes;
        edge.metric = ipro_profile_add_metric(profile, IPRO_METRIC_MPI_BYTES, "bytes");
        ipro_set_add(&profile->edges.set, &edge);
    }
    ipro_set_free(&peers.set);
}

void ipro_add_mpi(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    add_ranks(profile, recording);
    for (size_t i = 0; i < recording->mpi_calls.count; i++)
        add_call(profile, recording, &recording->mpi_calls.items[i]);
    add_traffic(profile, recording);
}
