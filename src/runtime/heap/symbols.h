/* SPDX-License-Identifier: MIT */
/* The dynamic symbols of one module. dlsym cannot ask one module, and allocates when it fails. */
#ifndef IPRO_RUNTIME_HEAP_SYMBOLS_H
#define IPRO_RUNTIME_HEAP_SYMBOLS_H

#include <link.h>
#include <stdint.h>

/* The module that holds that address, or NULL. Only while no other thread can load one. */
const struct link_map *ipro_map_at(uint64_t address);
/* NULL unless the module defines it. */
const Elf64_Sym *ipro_symbol_in(const struct link_map *map, const char *name);
/* The same, as an address. The module may be NULL. */
void *ipro_function_in(const struct link_map *map, const char *name);
/* Hides one of the runtime's own from whatever the loader binds afterwards, if the system lets it. */
void ipro_symbol_withdraw(const Elf64_Sym *symbol);

#endif
