/* SPDX-License-Identifier: MIT */
/* Prints some of what <ipro/machine.h> gives, as JSON. It is valid C and C++. */
#include "burn.h"

#include <inttypes.h>
#include <ipro/machine.h>
#include <stdio.h>
#include <unistd.h>

static void print_environment(void)
{
    putchar('"');
    for (char **variable = environ; *variable; variable++)
        printf("%p %p ", (void *)variable, (void *)*variable);
    putchar('"');
}

int main(void)
{
    printf("{\"environment_before\": ");
    print_environment();
    const struct ipro_machine *machine = ipro_machine_read();
    printf(", \"environment_after\": ");
    print_environment();
    CHECK(machine->size == sizeof *machine && !ipro_machine_why_unknown(machine, &machine->cpus));
    printf(", \"code_name\": \"%s\", \"cpus\": %" PRId64 ", \"features\": [%d, %d], \"caches\": [", machine->code_name,
           machine->cpus, ipro_machine_has_feature(machine, "asimd"), ipro_machine_has_feature(machine, "simd"));
    for (int64_t i = 0; i < machine->cache_count; i++) {
        const struct ipro_machine_cache *cache = machine->caches[i];
        printf("%s", i > 0 ? ", " : "");
        if (cache->size_bytes == IPRO_MACHINE_UNKNOWN)
            printf("\"%s\"", ipro_machine_why_unknown(machine, &cache->size_bytes));
        else
            printf("%" PRId64, cache->size_bytes);
    }
    puts("]}");
    ipro_machine_free(machine);
    ipro_machine_free(NULL);
    return 0;
}
