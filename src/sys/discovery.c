/* SPDX-License-Identifier: MIT */
/* hwloc takes its root and its plug-ins' folder only from the environment. Lending it another array leaves the
 * process's own as it was, which setenv and unsetenv would not. */
#include "sys/discovery.h"

#include "base/text.h"
#include "sys/sysroot.h"

#include <pthread.h>
#include <unistd.h>

static ipro_word_list environment_for_hwloc(const char *root_setting)
{
    ipro_word_list variables = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (!ipro_starts_with(*variable, "HWLOC_")) /* a site's HWLOC_XMLFILE may describe another node */
            IPRO_PUSH(variables, *variable);
    /* no_os counts the real processors where /sys is not mounted. */
    const char *components = root_setting ? "HWLOC_COMPONENTS=linux,stop" : "HWLOC_COMPONENTS=linux,no_os,stop";
    const char *const own[] = {"HWLOC_PLUGINS_PATH=", "HWLOC_HIDE_ERRORS=2", components, root_setting, NULL};
    for (size_t i = 0; i < IPRO_COUNT_OF(own); i++)
        IPRO_PUSH(variables, own[i]);
    return variables;
}

static bool load(hwloc_topology_t *hwloc)
{
    if (hwloc_topology_init(hwloc) != 0)
        return false;
    if (hwloc_topology_set_flags(*hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
        hwloc_topology_set_icache_types_filter(*hwloc, HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
        hwloc_topology_load(*hwloc) == 0)
        return true;
    hwloc_topology_destroy(*hwloc);
    return false;
}

int ipro_discover(hwloc_topology_t *hwloc, struct ipro_error *error)
{
    static pthread_mutex_t lending = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lending);
    const char *root = ipro_sysroot();
    char *root_setting = root ? ipro_format("HWLOC_FSROOT=%s", root) : NULL, **own = environ;
    ipro_word_list lent = environment_for_hwloc(root_setting);
    environ = (char **)lent.items;
    bool is_loaded = load(hwloc);
    environ = own;
    pthread_mutex_unlock(&lending);
    free(lent.items);
    free(root_setting);
    if (is_loaded)
        return 0;
    *hwloc = NULL;
    return ipro_refuse(error, root ? "unset IPRO_SYSROOT, or point it at a copy of /sys and /proc" : "mount /sys",
                       "hwloc finds no processors in %s/sys/devices/system/cpu", root ? root : "");
}
