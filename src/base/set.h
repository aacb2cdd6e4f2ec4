/* SPDX-License-Identifier: MIT */
/* An array in which equal items get the same id. An item's leading bytes are its key, and must hold no padding.
 * Ids start at 1. Item 0 is all zeros and stands for "none", so loops run from 1 to below `count`. */
#ifndef IPRO_BASE_SET_H
#define IPRO_BASE_SET_H

#include <stddef.h>
#include <stdint.h>

typedef uint32_t ipro_id;

struct ipro_set {
    void *items;
    size_t count;
    size_t capacity;
    size_t item_bytes;
    size_t key_bytes; /* 0: every item is new */
    uint64_t *slots;  /* a hash above an id, so that a search looks at no other item */
    size_t slot_count;
    size_t indexed; /* the items before this one are in the slots */
};

#define IPRO_SET(type) \
    union { \
        struct ipro_set set; \
        struct { \
            __typeof__(type) *items; \
            size_t count; \
        }; \
    }

/* The key runs up to and including the field `last_key`. */
#define IPRO_SET_INIT(typed, last_key) \
    ipro_set_init(&(typed).set, sizeof *(typed).items, \
                  offsetof(__typeof__(*(typed).items), last_key) + sizeof((typed).items->last_key))
#define IPRO_SET_ADD(typed, ...) ipro_set_add(&(typed).set, &(__typeof__(*(typed).items)){__VA_ARGS__})
#define IPRO_SET_APPEND(typed, ...) ipro_set_append(&(typed).set, &(__typeof__(*(typed).items)){__VA_ARGS__})
#define IPRO_SET_FIND(typed, ...) ipro_set_find(&(typed).set, &(__typeof__(*(typed).items)){__VA_ARGS__})

void ipro_set_init(struct ipro_set *set, size_t item_bytes, size_t key_bytes);
void ipro_set_free(struct ipro_set *set);
/* An item that is there already keeps its other fields. Adding may move `items`. */
ipro_id ipro_set_add(struct ipro_set *set, const void *item);
/* For an item that is known to be new. It is indexed only if the set is searched later, even by ipro_set_find. */
ipro_id ipro_set_append(struct ipro_set *set, const void *item);
ipro_id ipro_set_find(const struct ipro_set *set, const void *item);

uint64_t ipro_hash(const void *bytes, size_t size);

#endif
