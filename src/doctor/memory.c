/* SPDX-License-Identifier: MIT */
/* What makes one run's memory lie differently from the next one's. */
#include "doctor/checks.h"

#include "sys/sysroot.h"

#include <string.h>
#include <sys/personality.h>

#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/enabled"

void ipro_check_randomisation(struct ipro_diagnosis *diagnosis)
{
    double level = ipro_system_number("/proc/sys/kernel/randomize_va_space");
    char *persona = ipro_system_line("/proc/self/personality");
    if (level == 0 || (persona && strtoul(persona, NULL, 16) & ADDR_NO_RANDOMIZE)) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_OK, "off%s.", level == 0 ? "" : " for this process and its children");
    } else if (level > 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_NOISY, "on, so code and data meet differently in the caches in each run.");
        ipro_prescribe(diagnosis, "Without root, setarch -R COMMAND. But one layout may be a lucky one: repeats are "
                                  "fairer for comparing builds.");
        ipro_prescribe_sysctl(diagnosis, "kernel.randomize_va_space", 0, level);
    } else {
        ipro_diagnose(diagnosis, IPRO_HEALTH_UNKNOWN, "the kernel does not say.");
    }
    free(persona);
}

void ipro_check_huge_pages(struct ipro_diagnosis *diagnosis)
{
    char *mode = ipro_read_setting(HUGE_PAGES);
    if (mode && strcmp(mode, "madvise") == 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_OK, "only for programs that ask.");
    } else if (mode && strcmp(mode, "always") == 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_NOISY,
                      "given whenever some are free, which is often faster but differs from run to run.");
        ipro_prescribe_write(diagnosis, HUGE_PAGES, "madvise", mode);
    } else if (mode && strcmp(mode, "never") == 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_NOTE, "never given, which is steady but slows work on large arrays.");
        ipro_prescribe_write(diagnosis, HUGE_PAGES, "madvise", mode);
    } else {
        ipro_diagnose(diagnosis, IPRO_HEALTH_UNKNOWN, "the kernel shows no setting for transparent ones.");
    }
    free(mode);
}

void ipro_check_numa_balancing(struct ipro_diagnosis *diagnosis)
{
    double mode = ipro_system_number("/proc/sys/kernel/numa_balancing");
    if (diagnosis->machine->node_count == 1) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_OK, "there is only one node.");
    } else if (mode > 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_NOISY, "on, so the kernel moves pages between nodes during a run.");
        ipro_prescribe(diagnosis, "Without root, numactl --localalloc COMMAND.");
        ipro_prescribe_sysctl(diagnosis, "kernel.numa_balancing", 0, mode);
    } else if (mode == 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_OK, "off.");
    } else {
        ipro_diagnose(diagnosis, IPRO_HEALTH_UNKNOWN, "the kernel shows no setting for it.");
    }
}
