/* SPDX-License-Identifier: MIT */
#include "base/error.h"

#ifdef IPRO_OTF2_SONAME
#include "formats/otf2_library.h"

#include <dlfcn.h>
#include <stdbool.h>

int ipro_otf2_load(struct ipro_otf2 *otf2, struct ipro_error *error)
{
    static const char remedy[] = "install OTF2 3 (on Debian and Ubuntu, otf2-tools), or use --to trace";
    void *library = dlopen(IPRO_OTF2_SONAME, RTLD_NOW);
    if (!library && !(library = dlopen(IPRO_OTF2_FOLDER "/" IPRO_OTF2_SONAME, RTLD_NOW)))
        return ipro_refuse(error, remedy, "cannot load libotf2: %s", dlerror());
    bool has_all = true;
#define TAKE(name) has_all &= (otf2->name = (__typeof__(otf2->name))dlsym(library, "OTF2_" #name)) != NULL;
    IPRO_OTF2_FUNCTIONS(TAKE)
    return has_all ? 0 : ipro_refuse(error, remedy, "%s lacks a function that ipro needs", IPRO_OTF2_SONAME);
}
#endif
