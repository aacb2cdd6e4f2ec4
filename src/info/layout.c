/* SPDX-License-Identifier: MIT */
/* Sockets, cores, caches and memory nodes, and which of them this process may use. */
#include "info/description.h"

#include "sys/topology.h"

#include <hwloc.h>
#include <math.h>

static const char not_said[] = "the kernel does not say";

/* NULL for an empty set. */
static char *list_of(hwloc_const_bitmap_t set)
{
    if (hwloc_bitmap_iszero(set))
        return NULL;
    size_t bytes = (size_t)hwloc_bitmap_list_snprintf(NULL, 0, set) + 1;
    char *list = ipro_alloc(bytes, 1);
    hwloc_bitmap_list_snprintf(list, bytes, set);
    return list;
}

static bool are_alike(hwloc_obj_t left, hwloc_obj_t right)
{
    const struct hwloc_cache_attr_s *one = &left->attr->cache, *other = &right->attr->cache;
    return one->size == other->size && one->linesize == other->linesize && one->associativity == other->associativity &&
           hwloc_bitmap_weight(left->cpuset) == hwloc_bitmap_weight(right->cpuset);
}

static void add_cache(struct ipro_description *description, hwloc_obj_t first)
{
    const struct hwloc_cache_attr_s *given = &first->attr->cache;
    const char *type = given->type == HWLOC_OBJ_CACHE_DATA          ? "data"
                       : given->type == HWLOC_OBJ_CACHE_INSTRUCTION ? "instruction"
                                                                    : "unified";
    struct ipro_machine_cache *cache = ipro_alloc(1, sizeof *cache);
    IPRO_PUSH(description->caches, cache); // NOLINT(bugprone-sizeof-expression): it holds pointers
    cache->name = ipro_intern_format(&description->strings, "L%u%.*s", given->depth,
                                     given->type != HWLOC_OBJ_CACHE_UNIFIED, type);
    cache->type = type;
    cache->level = given->depth;
    cache->shared_by_cpus = hwloc_bitmap_weight(first->cpuset);
    for (hwloc_obj_t other = first; other; other = other->next_cousin)
        cache->instances += are_alike(first, other);
    bool is_fully_associative = given->associativity == -1 && given->linesize > 0;
    ipro_describe_size(description, &cache->size_bytes, (double)given->size, not_said);
    ipro_describe_size(description, &cache->line_bytes, given->linesize, not_said);
    ipro_describe_size(description, &cache->ways,
                       is_fully_associative ? (double)given->size / given->linesize : given->associativity, not_said);
}

static void add_caches(struct ipro_description *description, hwloc_topology_t hwloc)
{
    static const hwloc_obj_type_t types[] = {HWLOC_OBJ_L1CACHE,  HWLOC_OBJ_L1ICACHE, HWLOC_OBJ_L2CACHE,
                                             HWLOC_OBJ_L2ICACHE, HWLOC_OBJ_L3CACHE,  HWLOC_OBJ_L3ICACHE,
                                             HWLOC_OBJ_L4CACHE,  HWLOC_OBJ_L5CACHE};
    for (size_t i = 0; i < IPRO_COUNT_OF(types); i++) {
        for (hwloc_obj_t cache = NULL; (cache = hwloc_get_next_obj_by_type(hwloc, types[i], cache));) {
            hwloc_obj_t earlier = cache->prev_cousin;
            while (earlier && !are_alike(earlier, cache))
                earlier = earlier->prev_cousin;
            if (!earlier)
                add_cache(description, cache);
        }
    }
    ipro_describe_size(description, &description->machine.cache_count, (double)description->caches.count, not_said);
}

static void add_nodes(struct ipro_description *description, hwloc_topology_t hwloc)
{
    double total_bytes = (double)hwloc_get_root_obj(hwloc)->total_memory;
    for (int number = -1; (number = hwloc_bitmap_next(hwloc_topology_get_topology_nodeset(hwloc), number)) >= 0;) {
        hwloc_obj_t object = hwloc_get_numanode_obj_by_os_index(hwloc, (unsigned)number);
        if (!object)
            continue;
        struct ipro_machine_node *node = ipro_alloc(1, sizeof *node);
        IPRO_PUSH(description->nodes, node); // NOLINT(bugprone-sizeof-expression): it holds pointers
        node->number = number;
        ipro_describe_owned(description, &node->cpus, list_of(object->cpuset), "no CPU is near this memory");
        ipro_describe_number(description, &node->memory_bytes,
                             total_bytes > 0 ? (double)object->attr->numanode.local_memory : NAN, not_said);
    }
    description->machine.node_count = (int64_t)description->nodes.count;
    ipro_describe_size(description, &description->machine.memory_bytes, total_bytes, not_said);
}

static void describe_allowed(struct ipro_description *description, const struct ipro_topology *topology)
{
    struct ipro_machine *machine = &description->machine;
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    for (size_t i = 0; i < topology->cpus.count; i++)
        hwloc_bitmap_set(set, (unsigned)topology->cpus.items[i].number);
    ipro_describe_owned(description, &machine->affinity, list_of(set), not_said);
    hwloc_bitmap_zero(set);
    for (size_t i = 0; i < topology->nodes.count; i++)
        hwloc_bitmap_set(set, (unsigned)topology->nodes.items[i]);
    ipro_describe_owned(description, &machine->allowed_nodes, list_of(set), not_said);
    hwloc_bitmap_free(set);
    ipro_describe_size(description, &machine->allowed_cpus, (double)topology->cpus.count, not_said);
    ipro_describe_size(description, &machine->allowed_cores, machine->cores > 0 ? (double)topology->cores : NAN,
                       not_said);
}

static void describe_nothing(struct ipro_description *description, const char *reason)
{
    struct ipro_machine *machine = &description->machine;
    int64_t *const numbers[] = {&machine->sockets,      &machine->cores,        &machine->cpus,
                                &machine->cache_count,  &machine->node_count,   &machine->memory_bytes,
                                &machine->allowed_cpus, &machine->allowed_cores};
    for (size_t i = 0; i < IPRO_COUNT_OF(numbers); i++)
        ipro_describe_number(description, numbers[i], NAN, reason);
    ipro_describe_text(description, &machine->affinity, NULL, reason);
    ipro_describe_text(description, &machine->allowed_nodes, NULL, reason);
}

void ipro_describe_layout(struct ipro_description *description)
{
    struct ipro_machine *machine = &description->machine;
    struct ipro_topology topology;
    struct ipro_error error;
    if (ipro_topology_load(&topology, &error) != 0) {
        describe_nothing(description, error.cause);
        return;
    }
    hwloc_topology_t hwloc = topology.hwloc;
    ipro_describe_size(description, &machine->sockets, hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PACKAGE), not_said);
    ipro_describe_size(description, &machine->cores, hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_CORE), not_said);
    ipro_describe_size(description, &machine->cpus, hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU), not_said);
    add_caches(description, hwloc);
    add_nodes(description, hwloc);
    describe_allowed(description, &topology);
    ipro_topology_free(&topology);
}
