/* SPDX-License-Identifier: MIT */
/* Reads and checks the records of spool/parallel.h. */
#include "collect/image_reader.h"

bool ipro_read_parallel(struct ipro_image_reader *reader, const struct ipro_record *record, size_t cell)
{
    struct ipro_raw_image *image = &reader->recording->images.items[reader->image];
    const struct ipro_parallel_record *process = (const struct ipro_parallel_record *)record;
    (void)cell;
    if (image->timing.seconds_per_tick == 0 || process->rank < 0 || process->size < 0)
        return false;
    image->parallel = (struct ipro_raw_parallel){
        .is_present = !image->is_unsampled,
        .mpi_state = process->mpi_state,
        .rank = process->rank,
        .size = process->size,
        .main_tid = process->main_tid,
        .threads = (double)process->most_workers + 1,
        .is_in_team = process->open_teams > 0,
        .teams_settled_at = process->teams_settled_at,
        .init_ticks = process->init_ticks,
        .finalize_ticks = process->finalize_ticks,
        .serial_mpi_since = process->serial_mpi_since,
        .sums = process->sums,
        .library =
            ipro_intern_format(&reader->recording->strings, "%.*s", (int)sizeof process->library, process->library),
    };
    return true;
}

bool ipro_read_span(struct ipro_image_reader *reader, const struct ipro_record *record, size_t cell)
{
    const struct ipro_span_record *span = (const struct ipro_span_record *)record;
    (void)cell;
    IPRO_PUSH(reader->recording->spans,
              {reader->image, ipro_text_within(reader, record, span->name), span->cuts_a_team != 0, span->opened_at,
               span->visits, span->ticks, span->sums, span->at_opening});
    return true;
}

bool ipro_read_mpi(struct ipro_image_reader *reader, const struct ipro_record *record, size_t cell)
{
    const struct ipro_mpi_record *call = (const struct ipro_mpi_record *)record;
    (void)cell;
    if (!ipro_refers_to(reader, call->mark, IPRO_RECORD_MARK) || call->caller > IPRO_OTHER_THREAD)
        return false;
    struct ipro_raw_mpi raw = {
        .mark = reader->cells[call->mark].index,
        .name = ipro_intern_format(&reader->recording->strings, "%.*s", (int)sizeof call->name, call->name),
        .caller = call->caller,
        .has_bytes = call->has_bytes != 0,
        .site = ipro_code_of(reader, call->site),
        .bytes = call->bytes,
    };
    for (size_t i = 0; i < IPRO_SIZE_CLASSES; i++)
        raw.sizes[i] = call->sizes[i];
    IPRO_PUSH(reader->recording->mpi_calls, raw);
    return true;
}
