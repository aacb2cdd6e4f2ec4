/* SPDX-License-Identifier: MIT */
/* Whether the machine has sensors of power or energy that this user can read. */
#include "doctor/checks.h"

#include "sys/sysroot.h"

#define ENERGY_COUNTERS "/sys/class/powercap/*/energy_uj"

struct sensors {
    double readable, forbidden;
};

static struct sensors try_sensors(const char *pattern)
{
    struct sensors sensors = {0};
    ipro_system_paths paths = ipro_system_find("%s", pattern);
    for (size_t i = 0; i < paths.count; i++) {
        char *line = ipro_system_line("%s", paths.items[i]);
        sensors.forbidden += !line && errno == EACCES;
        sensors.readable += ipro_leading_number(line) >= 0;
        free(line);
    }
    ipro_system_paths_free(&paths);
    return sensors;
}

void ipro_check_power(struct ipro_diagnosis *diagnosis)
{
    static const char unused[] = "ipro does not measure power itself";
    static const char *const others[] = {"/sys/class/hwmon/*/power*_input", "/sys/class/hwmon/*/power*_average",
                                         "/sys/class/hwmon/*/energy*_input"};
    struct sensors counters = try_sensors(ENERGY_COUNTERS);
    double readable = counters.readable;
    for (size_t i = 0; i < IPRO_COUNT_OF(others); i++)
        readable += try_sensors(others[i]).readable;
    if (counters.forbidden > 0 && counters.readable == 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_NOTE,
                      "only root may read the processor's energy, since it can betray other users' secrets. %s.",
                      unused);
        diagnosis->command = ipro_format("sudo chmod o+r " ENERGY_COUNTERS);
        diagnosis->undo = ipro_format("sudo chmod o-r " ENERGY_COUNTERS);
    } else if (readable > 0) {
        ipro_diagnose(diagnosis, IPRO_HEALTH_OK, "%.0f can be read. %s.", readable, unused);
    } else {
        ipro_diagnose(diagnosis, IPRO_HEALTH_NOTE, "none in powercap or hwmon can be read. %s.", unused);
        if (ipro_machine_has_feature(diagnosis->machine, "sse2") &&
            !ipro_machine_has_feature(diagnosis->machine, "hypervisor") &&
            !ipro_system_has("/sys/module/intel_rapl_msr"))
            ipro_prescribe(diagnosis, "Load the driver, which serves AMD too: sudo modprobe intel_rapl_msr");
    }
}
