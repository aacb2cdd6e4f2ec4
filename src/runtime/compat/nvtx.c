/* SPDX-License-Identifier: MIT */
/* NVTX 3 ranges as regions. NVTX is all in its headers: each module that uses it loads the library that
 * NVTX_INJECTION64_PATH names, and lets it fill in a table of handlers. */
#include "runtime/export.h"
#include "runtime/regions/regions.h"

#include <string.h>
#include <wchar.h>

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, DOMAINS_MODULE = 5 };
enum { ASCII_MESSAGE = 1, WIDE_MESSAGE = 2, REGISTERED_MESSAGE = 3 };
enum { WIDE_NAME_BYTES = 1024, LONGEST_CHARACTER_BYTES = 4 };

struct attributes {
    uint16_t version, size;
    uint32_t category, colour_type, colour, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

struct name {
    const char *text;
    size_t bytes;
    char room[WIDE_NAME_BYTES];
};

static void name_from_text(struct name *name, const char *text)
{
    name->text = text ? text : "[unnamed]";
    name->bytes = strlen(name->text);
}

/* Not wcstombs, which follows the program's locale. */
static void name_from_wide(struct name *name, const wchar_t *wide)
{
    uint8_t *to = (uint8_t *)name->room, *last = to + sizeof name->room - LONGEST_CHARACTER_BYTES - 1;
    for (; wide && *wide && to <= last; wide++) {
        uint32_t character = (uint32_t)*wide & 0x1fffff;
        int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        *to++ = (uint8_t)((more ? 0xff80U >> more : 0) | character >> 6 * more);
        while (more-- > 0)
            *to++ = (uint8_t)(0x80 | (character >> 6 * more & 0x3f));
    }
    *to = '\0';
    name_from_text(name, wide ? name->room : NULL);
}

static void name_from_attributes(struct name *name, const struct attributes *attributes)
{
    int type = attributes && attributes->size >= sizeof *attributes ? attributes->message_type : 0;
    if (type == WIDE_MESSAGE)
        name_from_wide(name, attributes->message);
    else
        name_from_text(name, type == ASCII_MESSAGE || type == REGISTERED_MESSAGE ? attributes->message : NULL);
}

/* A domain's handle is the source of its regions. */
static uint64_t source_of(const void *domain)
{
    return domain ? (uint64_t)domain : IPRO_SOURCE_UNALIGNED;
}

/* NVTX counts the depth in one domain, from 0. */
static int open_in(uint64_t source)
{
    int count = 0;
    const struct ipro_track *track = ipro_this_track;
    for (const struct ipro_mark_record *region = track->innermost; region != track->floor; region = region->parent)
        count += region->source == source;
    return count;
}

static int push(const void *domain, const struct name *name)
{
    int depth = open_in(source_of(domain));
    ipro_regions_begin(name->text, name->bytes, source_of(domain));
    return depth;
}

static int domain_pop(const void *domain)
{
    return ipro_regions_end_of_source(source_of(domain), "nvtxRangePop") ? open_in(source_of(domain)) : -1;
}

static int pop(void)
{
    return domain_pop(NULL);
}

static uint64_t start(const void *domain, const struct name *name)
{
    (void)domain;
    return ipro_regions_start_range(name->text, name->bytes);
}

static void domain_end(const void *domain, uint64_t range)
{
    (void)domain;
    ipro_regions_end_range(range);
}

/* NVTX wants a text kept for good, and so does the recorder: as a mark under the thread's root that is never opened. */
static const char *keep(const void *domain, const struct name *name)
{
    struct ipro_track *track = ipro_track_attach();
    const struct ipro_mark_record *mark =
        track ? ipro_mark_child(track, track->root, IPRO_KIND_KEPT_TEXT, name->text, name->bytes) : NULL;
    (void)domain;
    return mark ? mark->name : IPRO_FOLDED_NAME;
}

/* Equal names give one domain, in any module and thread. */
static const void *create_domain(const void *domain, const struct name *name)
{
    (void)domain;
    return (const void *)ipro_source_named(name->text, name->bytes);
}

#define DEFINE_HANDLER(result, action, type, form) \
    static result domain_##action##_##form(const void *domain, const type *given) \
    { \
        struct name name; \
        name_from_##form(&name, given); \
        return action(domain, &name); \
    } \
    __attribute__((unused)) static result action##_##form(const type *given) \
    { \
        return domain_##action##_##form(NULL, given); \
    }
#define DEFINE_TEXT_HANDLERS(result, action) \
    DEFINE_HANDLER(result, action, char, text) DEFINE_HANDLER(result, action, wchar_t, wide)

DEFINE_TEXT_HANDLERS(int, push)
DEFINE_HANDLER(int, push, struct attributes, attributes)
DEFINE_TEXT_HANDLERS(uint64_t, start)
DEFINE_HANDLER(uint64_t, start, struct attributes, attributes)
DEFINE_TEXT_HANDLERS(const char *, keep)
DEFINE_TEXT_HANDLERS(const void *, create_domain)

typedef void (*handler)(void);

static const struct {
    int module;
    unsigned slot;
    handler handler;
} handlers[] = {
    {CORE_MODULE, 4, (handler)start_attributes},
    {CORE_MODULE, 5, (handler)start_text},
    {CORE_MODULE, 6, (handler)start_wide},
    {CORE_MODULE, 7, (handler)ipro_regions_end_range},
    {CORE_MODULE, 8, (handler)push_attributes},
    {CORE_MODULE, 9, (handler)push_text},
    {CORE_MODULE, 10, (handler)push_wide},
    {CORE_MODULE, 11, (handler)pop},
    {DOMAINS_MODULE, 2, (handler)domain_start_attributes},
    {DOMAINS_MODULE, 3, (handler)domain_end},
    {DOMAINS_MODULE, 4, (handler)domain_push_attributes},
    {DOMAINS_MODULE, 5, (handler)domain_pop},
    {DOMAINS_MODULE, 10, (handler)domain_keep_text},
    {DOMAINS_MODULE, 11, (handler)domain_keep_wide},
    {DOMAINS_MODULE, 12, (handler)create_domain_text},
    {DOMAINS_MODULE, 13, (handler)create_domain_wide},
};

struct callbacks {
    size_t size;
    int (*get_slots)(int module, handler ***slots, unsigned *count);
};

IPRO_EXPORT int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id));
IPRO_EXPORT int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
    const struct callbacks *callbacks = get_table(CALLBACKS_TABLE);
    for (size_t i = 0; callbacks && i < sizeof handlers / sizeof *handlers; i++) {
        handler **slots;
        unsigned count;
        if (callbacks->get_slots(handlers[i].module, &slots, &count) && handlers[i].slot < count &&
            slots[handlers[i].slot])
            *slots[handlers[i].slot] = handlers[i].handler;
    }
    return callbacks != NULL;
}
