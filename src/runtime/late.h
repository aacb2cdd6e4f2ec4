/* SPDX-License-Identifier: MIT */
/* Finding the function behind a wrapper, in a library that may be loaded late, or for one plug-in alone. RTLD_NEXT
 * misses those: each of Python's extensions, for one, may bring its own copy of libgomp. */
#ifndef IPRO_RUNTIME_LATE_H
#define IPRO_RUNTIME_LATE_H

#include <stdbool.h>

struct ipro_late_symbol {
    const char *text;
    bool is_variable; /* and so may have been copied into the executable */
    void *_Atomic global;
};

/* What code at `caller` would have reached without us, or NULL. Only the first time may it take the loader's lock. */
void *ipro_late_find(struct ipro_late_symbol *symbol, const void *caller);
/* Where there is none, ends the program as the loader would have. */
void *ipro_late_require(struct ipro_late_symbol *symbol, const void *caller);

#endif
