/* SPDX-License-Identifier: MIT */
/* The ways in which checks put what they find and what they advise. */
#include "doctor/checks.h"

#include "sys/sysroot.h"

#include <string.h>

void ipro_diagnose(struct ipro_diagnosis *diagnosis, enum ipro_health health, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnosis->health = health;
    diagnosis->finding = ipro_vformat(format, arguments);
    va_end(arguments);
}

void ipro_prescribe_write(struct ipro_diagnosis *diagnosis, const char *path, const char *wanted, const char *present)
{
    ipro_append(&diagnosis->command, "; ", "echo %s | sudo tee %s", wanted, path);
    ipro_append(&diagnosis->undo, "; ", "echo %s | sudo tee %s", present, path);
}

void ipro_prescribe_sysctl(struct ipro_diagnosis *diagnosis, const char *name, int wanted, double present)
{
    diagnosis->command = ipro_format("sudo sysctl -w %s=%d", name, wanted);
    diagnosis->undo = ipro_format("sudo sysctl -w %s=%.0f", name, present);
}

void ipro_prescribe_package(struct ipro_diagnosis *diagnosis, const char *package, const char *what)
{
    if (!ipro_system_has("/etc/debian_version")) {
        ipro_prescribe(diagnosis, "Install %s.", what);
        return;
    }
    diagnosis->command = ipro_format("sudo apt-get install %s", package);
    diagnosis->undo = ipro_format("sudo apt-get remove %s", package);
}

char *ipro_read_setting(const char *path)
{
    char *line = ipro_system_line("%s", path);
    const char *bracket = line ? strchr(line, '[') : NULL, *word = bracket ? bracket + 1 : line;
    size_t length = word ? strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789_-+") : 0;
    char *setting =
        length > 0 && word[length] == (bracket ? ']' : '\0') ? ipro_format("%.*s", (int)length, word) : NULL;
    free(line);
    return setting;
}
