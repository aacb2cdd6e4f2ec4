/* SPDX-License-Identifier: MIT */
/* libFuzzer's target for the parser that $IPRO_FUZZ_FORMAT names. What is read must also be saved, read again and
 * shown. */
#include "analysis/views.h"
#include "collect/memcheck.h"
#include "formats/read/recognise.h"
#include "profile/store.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); // NOLINT(readability-identifier-naming)

static void save_and_read_again(const struct ipro_profile *profile)
{
    char *bytes;
    size_t size;
    struct ipro_error error;
    struct ipro_profile again;
    FILE *stream = open_memstream(&bytes, &size);
    int result = ipro_store_write(profile, stream, &error);
    fclose(stream);
    ipro_profile_init(&again);
    if (result != 0 || ipro_store_read_bytes(&again, "saved", (uint8_t *)bytes, size, &error) != 0) {
        fprintf(stderr, "%s\n", error.cause);
        abort();
    }
    ipro_profile_free(&again);
}

static void show(struct ipro_profile *profile)
{
    struct ipro_selection selection;
    if (ipro_select(&selection, profile, &(struct ipro_filter){0}, &(struct ipro_error){0}) == 0) {
        for (const struct ipro_view *view = ipro_views; view->name; view++) {
            struct ipro_table table;
            view->build(&table, &selection, &(struct ipro_view_options){.abridged = true, .is_for_people = true});
            ipro_table_free(&table);
        }
    }
    ipro_selection_free(&selection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) // NOLINT(readability-identifier-naming)
{
    enum { CHECKED_ONE_IN = 16 }; /* those steps take far longer than the parser */
    const char *format = getenv("IPRO_FUZZ_FORMAT");
    const struct ipro_reader *reader = ipro_readers;
    while (format && reader->name && strcmp(reader->name, format) != 0)
        reader++;
    struct ipro_profile profile;
    struct ipro_error error;
    struct ipro_input input = {
        .path = "input", .executable = getenv("IPRO_FUZZ_EXECUTABLE"), .profile = &profile, .error = &error};
    int result = 0;
    ipro_profile_init(&profile);
    if (format && strcmp(format, "memcheck") == 0) {
        ipro_add_memcheck_log(&profile, (const char *)data, size);
    } else {
        input.bytes = (struct ipro_bytes){memcpy(ipro_alloc(size + 1, 1), data, size), size};
        result = ipro_read_input(&input, format ? reader : NULL);
    }
    if (result == 0 && ipro_hash(data, size) % CHECKED_ONE_IN == 0) {
        save_and_read_again(&profile);
        show(&profile);
    }
    ipro_profile_free(&profile);
    return 0;
}
