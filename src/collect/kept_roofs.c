/* SPDX-License-Identifier: MIT */
#include "collect/kept_roofs.h"

#include "base/files.h"
#include "collect/run_facts.h"
#include "profile/regions.h"
#include "profile/store.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One for each host, since the nodes of a cluster share a home. NULL without a home. */
static char *path_of_roofs(void)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    for (char *slash; (slash = strchr(host, '/'));)
        *slash = '_';
    if (cache && *cache == '/')
        return ipro_format("%s/ipro/roofs-%s.ipro", cache, host);
    return home && *home ? ipro_format("%s/.cache/ipro/roofs-%s.ipro", home, host) : NULL;
}

int ipro_keep_roofs(const struct ipro_roofs *roofs, struct ipro_error *error)
{
    char *path = path_of_roofs();
    if (!path)
        return ipro_refuse(error, "set XDG_CACHE_HOME", "there is no home folder");
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    struct ipro_profile profile;
    struct ipro_output output;
    ipro_profile_init(&profile);
    ipro_add_machine_facts(&profile);
    ipro_roofs_store(&profile, roofs);
    int result = ipro_output_open(&output, path, error);
    if (result == 0 && (result = ipro_store_write(&profile, output.stream, error)) != 0)
        ipro_output_abandon(&output);
    else if (result == 0)
        result = ipro_output_commit(&output, error);
    ipro_profile_free(&profile);
    free(path);
    return result;
}

bool ipro_is_from_this_machine(const struct ipro_profile *profile)
{
    static const char *const keys[] = {"host", "architecture", "processor"};
    struct ipro_profile here;
    ipro_profile_init(&here);
    ipro_add_machine_facts(&here);
    bool is_same = ipro_profile_number(profile, "cpus") == ipro_profile_number(&here, "cpus");
    for (size_t i = 0; i < IPRO_COUNT_OF(keys); i++) {
        const char *theirs = ipro_profile_text(profile, keys[i]), *ours = ipro_profile_text(&here, keys[i]);
        is_same &= strcmp(theirs ? theirs : "", ours ? ours : "") == 0;
    }
    ipro_profile_free(&here);
    return is_same;
}

bool ipro_find_kept_roofs(struct ipro_roofs *roofs)
{
    char *path = path_of_roofs();
    struct ipro_profile profile;
    ipro_profile_init(&profile);
    bool is_found = path && ipro_store_read(&profile, path, &(struct ipro_error){0}) == 0 &&
                    ipro_is_from_this_machine(&profile) && ipro_roofs_load(roofs, &profile);
    ipro_profile_free(&profile);
    free(path);
    return is_found;
}

void ipro_add_kept_roofs(struct ipro_profile *profile)
{
    struct ipro_roofs roofs;
    if (ipro_profile_declares_work(profile) && !ipro_roofs_load(&roofs, profile) &&
        ipro_is_from_this_machine(profile) && ipro_find_kept_roofs(&roofs))
        ipro_roofs_store(profile, &roofs);
}
