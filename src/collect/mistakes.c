/* SPDX-License-Identifier: MIT */
/* Notes on a program's marks: each mistake once, with its names, however many threads and processes made it. */
#include "collect/marks.h"

#include "base/units.h"

enum { MAX_NOTED = 10, SHOWN_NAME_BYTES = 120, STILL_OPEN = IPRO_KIND_COUNT };

struct mistake {
    const char *name;
    const char *place; /* the region that it happened in, or to */
    uint64_t kind;     /* key */
    double count;
};

static void note(struct ipro_profile *profile, const struct mistake *mistake)
{
    const int shown = SHOWN_NAME_BYTES;
    char *text;
    if (mistake->kind == IPRO_KIND_STRAY_END && mistake->place)
        text = ipro_format("An end of '%.*s' came inside '%.*s' with no such region open, and was ignored", shown,
                           mistake->name, shown, mistake->place);
    else if (mistake->kind == IPRO_KIND_STRAY_END)
        text = ipro_format("An end of '%.*s' came with no region open, and was ignored", shown, mistake->name);
    else if (mistake->kind == IPRO_KIND_STRAY_ITERATION)
        text = ipro_format("An iteration was marked with no loop open, and was ignored");
    else if (mistake->kind == IPRO_KIND_ENDED_BY_OUTER)
        text = ipro_format("'%.*s' was still open at the end of '%.*s', and was closed with it", shown, mistake->place,
                           shown, mistake->name);
    else
        text = ipro_format("'%.*s' was still open when its %s ended, and was closed then", shown, mistake->place,
                           mistake->kind == STILL_OPEN ? "process" : "thread");
    if (mistake->count > 1)
        ipro_append(&text, " ", "(%s times)", ipro_show_count(mistake->count).text);
    ipro_profile_note(profile, "regions", "%s.", text);
    free(text);
}

static struct mistake mistake_of(const struct ipro_recording *recording, const struct ipro_raw_mark *mark)
{
    const struct ipro_raw_mark *parent = &recording->marks.items[mark->parent];
    const char *place = ipro_kind_is_region(parent->kind) ? parent->name : NULL;
    if (mark->kind == IPRO_KIND_STRAY_ITERATION)
        return (struct mistake){.kind = mark->kind, .count = mark->number};
    if (mark->kind >= IPRO_KIND_STRAY_END && (place || mark->kind == IPRO_KIND_STRAY_END))
        return (struct mistake){mark->name, place, mark->kind, mark->number};
    bool is_left_open = mark->opened_at && mark->continuation != IPRO_BEGUN_IN_PARENT &&
                        !ipro_image_of_thread(recording, mark->thread)->is_live;
    return (struct mistake){NULL, mark->name, STILL_OPEN, is_left_open};
}

void ipro_add_mistakes(struct ipro_profile *profile, const struct ipro_recording *recording)
{
    IPRO_SET(struct mistake) mistakes;
    IPRO_SET_INIT(mistakes, kind);
    double folded_visits = 0;
    bool lacks_an_end = false;
    for (size_t id = 1; id < recording->marks.count; id++) {
        const struct ipro_raw_mark *mark = &recording->marks.items[id];
        struct mistake mistake = mistake_of(recording, mark);
        folded_visits += mark->kind == IPRO_KIND_FOLDED ? (double)mark->visits.count : 0;
        if (mistake.count > 0) {
            ipro_id known = IPRO_SET_ADD(mistakes, mistake.name, mistake.place, mistake.kind, 0);
            mistakes.items[known].count += mistake.count;
            lacks_an_end |= mistake.kind == STILL_OPEN && !ipro_image_of_thread(recording, mark->thread)->end_ns;
        }
    }
    for (size_t id = 1; id < mistakes.count && id <= MAX_NOTED; id++)
        note(profile, &mistakes.items[id]);
    if (mistakes.count - 1 > MAX_NOTED)
        ipro_profile_note(profile, "regions", "There were at least %zu more such mistakes.",
                          mistakes.count - 1 - MAX_NOTED);
    if (lacks_an_end)
        ipro_profile_note(profile, "regions",
                          "Nothing saw when a killed process ended, so its last visits have too little time.");
    if (folded_visits > 0)
        ipro_profile_note(profile, "regions",
                          "%s went to " IPRO_FOLDED_NAME ": a thread is limited to %s names in one region, "
                          "%s regions in all, and a depth of %s. Keep numbers out of names; a loop counts iterations.",
                          ipro_show_counted(folded_visits, "visit", "visits").text,
                          ipro_show_count(IPRO_MAX_SIBLING_REGIONS).text, ipro_show_count(IPRO_MAX_THREAD_REGIONS).text,
                          ipro_show_count(IPRO_MAX_REGION_DEPTH).text);
    ipro_set_free(&mistakes.set);
}
