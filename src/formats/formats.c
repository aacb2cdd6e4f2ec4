/* SPDX-License-Identifier: MIT */
#include "formats/formats.h"

#include "base/files.h"
#include "profile/store.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { SNIFFED_BYTES = 4096 };

const struct ipro_format ipro_formats[] = {
    {.name = "ipro", .description = "ipro's own", .sniff = ipro_store_sniff, .read = ipro_store_read},
    {.name = "folded", .description = "a line for each stack, as flame graph tools read", .write = ipro_folded_write},
    {.name = "trace", .description = "Chrome trace JSON for Perfetto, from --trace", .write = ipro_trace_write},
    {.name = "talp", .description = "TALP's JSON of parallel efficiencies, for TALP-Pages", .write = ipro_talp_write},
    {.name = "massif", .description = "Massif's file, for ms_print, from --heap", .write = ipro_massif_write},
    {.name = "filter", .description = "GCC's flags to leave out what --view score names", .write = ipro_filter_write},
    {.name = "cali",
     .description = "Caliper's file, for Thicket and Hatchet",
     .write = ipro_cali_write,
     .chooses_metric = true},
    {.name = "cubex",
     .description = "Cube's archive, as Score-P writes it",
     .write = ipro_cubex_write,
     .chooses_metric = true},
    {.name = "callgrind",
     .description = "Callgrind's file, for KCachegrind and callgrind_annotate",
     .write = ipro_callgrind_write,
     .chooses_metric = true},
    {.name = "pprof",
     .description = "the profile of Google's pprof",
     .write = ipro_pprof_write,
     .chooses_metric = true},
    {.name = "speedscope", .description = "speedscope's JSON", .write = ipro_speedscope_write, .chooses_metric = true},
    {.name = "otf2", .description = "an OTF2 folder with MPI's messages, from --trace", .write_path = ipro_otf2_write},
    {.name = "cali-trace", .description = "Caliper's file of events, from --trace", .write = ipro_cali_trace_write},
    {0},
};

int ipro_read_profile(struct ipro_profile *profile, const char *path, struct ipro_error *error)
{
    static const char remedy[] = "give a file that ipro run wrote";
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return ipro_refuse(error, remedy, "%s is %s", path, S_ISDIR(status.st_mode) ? "a folder" : "not a plain file");
    size_t size = 0;
    uint8_t *head = (uint8_t *)ipro_read_file(AT_FDCWD, path, SNIFFED_BYTES, &size);
    if (!head)
        return ipro_fail(error, errno, errno == ENOENT ? remedy : NULL, "cannot read %s", path);
    const struct ipro_format *format = ipro_formats;
    while (format->name && !(format->sniff && format->sniff(head, size)))
        format++;
    free(head);
    if (!format->name)
        return ipro_refuse(error, remedy, "%s is %s", path, size == 0 ? "empty" : "not an ipro profile");
    return format->read(profile, path, error);
}
