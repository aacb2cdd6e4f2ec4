/* SPDX-License-Identifier: MIT */
#include "runtime/heap/symbols.h"

#include "runtime/heap/heap.h"

#include <string.h>
#include <sys/auxv.h>

const struct link_map *ipro_map_at(uint64_t address)
{
    struct ipro_loaded_object object;
    const struct link_map *map = ipro_loader_find(address, &object) ? _r_debug.r_map : NULL;
    while (map && !ipro_object_holds(&object, (uint64_t)map->l_ld))
        map = map->l_next;
    return map;
}

/* The loader has added the bias, unless the section is read-only. */
static const void *table_of(const struct link_map *map, int64_t tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0));
    return NULL;
}

/* Gives the indexes from `*first` up to the result, among which the name must be. */
static size_t candidates(const struct link_map *map, const char *name, size_t *first)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, shift;
        uint64_t filter[];
    } *table = table_of(map, DT_GNU_HASH);
    *first = 0;
    if (!table || table->bucket_count == 0) {
        const uint32_t *old_table = table_of(map, DT_HASH);
        return old_table ? old_table[1] : 0;
    }
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words),
                   *chains = buckets + table->bucket_count;
    size_t last = *first = buckets[hash % table->bucket_count];
    while (last && !(chains[last - table->first_symbol] & 1))
        last++;
    return last + 1;
}

const Elf64_Sym *ipro_symbol_in(const struct link_map *map, const char *name)
{
    const Elf64_Sym *symbols = table_of(map, DT_SYMTAB);
    const char *names = table_of(map, DT_STRTAB);
    for (size_t i, end = candidates(map, name, &i); symbols && names && i < end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
    return NULL;
}

void *ipro_function_in(const struct link_map *map, const char *name)
{
    const Elf64_Sym *symbol = map ? ipro_symbol_in(map, name) : NULL;
    if (!symbol)
        return NULL;
    void *address = (void *)(map->l_addr + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(uint64_t))address)(getauxval(AT_HWCAP))
                                                           : address;
}

static long protect(const void *address, int protection)
{
    uint64_t page_bytes = getauxval(AT_PAGESZ);
    return IPRO_KERNEL(SYS_mprotect, (uint64_t)address & -page_bytes, page_bytes, protection);
}

/* The loader passes over a symbol whose value is 0. */
void ipro_symbol_withdraw(const Elf64_Sym *symbol)
{
    struct ipro_loaded_object own;
    bool is_found = symbol && ipro_loader_find((uint64_t)symbol, &own);
    for (size_t i = 0; is_found && i < own.segment_count; i++) {
        const Elf64_Phdr *segment = &own.segments[i];
        int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        if (segment->p_type != PT_LOAD || (uint64_t)symbol - own.bias - segment->p_vaddr >= segment->p_memsz ||
            protect(&symbol->st_value, protection | PROT_WRITE) != 0)
            continue;
        ((Elf64_Sym *)symbol)->st_value = 0;
        if (!(segment->p_flags & PF_W))
            protect(&symbol->st_value, protection);
    }
}
