/* SPDX-License-Identifier: MIT */
#include "runtime/late.h"

#include "runtime/kernel.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

enum { CACHE_BITS = 9, LOADER_FAILURE = 127 };

/* `check` is the key xor the address, so a torn entry is a miss. */
static struct {
    _Atomic uint64_t check;
    _Atomic uint64_t address;
} cache[1 << CACHE_BITS];

static void *find_from(const char *library, const char *name)
{
    void *handle = library && *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return address;
}

/* What is found stays loaded, since its address is kept. */
static void *keep_loaded(void *address)
{
    Dl_info own, found;
    if (!address || !dladdr(address, &found) || !dladdr(cache, &own) || found.dli_fbase == own.dli_fbase)
        return NULL;
    dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return address;
}

static void *search(struct ipro_late_symbol *symbol, const void *caller)
{
    int saved_errno = errno;
    Dl_info calling;
    void *address = keep_loaded(dlsym(symbol->is_variable ? RTLD_DEFAULT : RTLD_NEXT, symbol->name));
    if (address)
        symbol->global = address;
    else if (dladdr(caller, &calling))
        address = keep_loaded(find_from(calling.dli_fname, symbol->name));
    if (!address)
        address = keep_loaded(find_from(symbol->library, symbol->name));
    dlerror(); /* our failures are not the program's */
    errno = saved_errno;
    return address;
}

void *ipro_late_find(struct ipro_late_symbol *symbol, const void *caller)
{
    void *global = atomic_load_explicit(&symbol->global, memory_order_acquire);
    if (global)
        return global;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15), key = ((uint64_t)symbol * odd ^ (uint64_t)caller) * odd;
    __typeof__(*cache) *entry = &cache[key >> (64 - CACHE_BITS)];
    uint64_t address = entry->address;
    if ((entry->check ^ address) != key) {
        address = (uint64_t)search(symbol, caller);
        entry->address = address;
        entry->check = key ^ address;
    }
    return (void *)address;
}

void *ipro_late_require(struct ipro_late_symbol *symbol, const void *caller)
{
    void *address = ipro_late_find(symbol, caller);
    if (!address) {
        dprintf(2, "symbol lookup error: undefined symbol: %s\n", symbol->name);
        IPRO_KERNEL(SYS_exit_group, LOADER_FAILURE);
    }
    return address;
}
