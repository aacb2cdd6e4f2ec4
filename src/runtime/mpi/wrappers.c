/* SPDX-License-Identifier: MIT */
/* MPI's entry points. Every argument of theirs is one word in every MPI, so each wrapper takes as many words as the
 * longest call has and passes them all on, and none needs an mpi.h.
 * Calls are measured in C, under both names, since the Fortran bindings end in one or the other. The Fortran wrappers
 * only note who called. */
#include "runtime/export.h"
#include "runtime/late.h"
#include "runtime/mpi/mpi.h"

#include <string.h>

#define WORDS \
    long a0, long a1, long a2, long a3, long a4, long a5, long a6, long a7, long a8, long a9, long a10, long a11, \
        long a12
#define PASSED a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12
#define FORTRAN_WORDS WORDS, long a13
#define FORTRAN_PASSED PASSED, a13

enum spelling { PLAIN, PROFILING, FORTRAN, FORTRAN_2008, FORTRAN_2008_ARRAYS, SPELLINGS };

static IPRO_THREAD_LOCAL struct {
    unsigned entry; /* a call's number times SPELLINGS, plus the spelling */
    const void *return_address;
    const void *fortran_site;
} entered;

/* Built at the first call, so that a process without MPI pays nothing for them. */
static struct {
    struct ipro_late_symbol symbol;
    char text[IPRO_MPI_NAME_BYTES + sizeof "_f08ts_"];
} nexts[IPRO_MPI_CALL_COUNT * SPELLINGS];

static void *find_next(unsigned entry, const void *caller)
{
    static const char prefixes[SPELLINGS][8] = {"MPI_", "PMPI_", "mpi_", "mpi_", "mpi_"};
    static const char suffixes[SPELLINGS][8] = {"", "", "_", "_f08_", "_f08ts_"};
    void *known = atomic_load_explicit(&nexts[entry].symbol.global, memory_order_acquire);
    if (known)
        return known;
    if (!__atomic_load_n(&nexts[entry].symbol.text, __ATOMIC_ACQUIRE)) {
        char text[sizeof nexts->text] = "";
        unsigned spelling = entry % SPELLINGS;
        stpcpy(stpcpy(stpcpy(text, prefixes[spelling]), ipro_mpi_calls[entry / SPELLINGS].name), suffixes[spelling]);
        for (size_t i = 0; i < sizeof text; i++)
            nexts[entry].text[i] =
                spelling >= FORTRAN && text[i] >= 'A' && text[i] <= 'Z' ? (char)(text[i] - 'A' + 'a') : text[i];
        __atomic_store_n(&nexts[entry].symbol.text, nexts[entry].text, __ATOMIC_RELEASE);
    }
    return ipro_late_require(&nexts[entry].symbol, caller);
}

static __attribute__((noinline)) long from_c(WORDS)
{
    long words[IPRO_MPI_WORDS] = {PASSED};
    unsigned entry = entered.entry;
    const void *caller = entered.return_address;
    return ipro_mpi_measure(entry / SPELLINGS, (ipro_mpi_function *)find_next(entry, caller), words,
                            entered.fortran_site ? entered.fortran_site : caller);
}

static __attribute__((noinline)) long from_fortran(FORTRAN_WORDS)
{
    long (*next)(FORTRAN_WORDS) = (long (*)(FORTRAN_WORDS))find_next(entered.entry, entered.return_address);
    const void *outer_site = entered.fortran_site;
    entered.fortran_site = outer_site ? outer_site : entered.return_address;
    long result = next(FORTRAN_PASSED);
    entered.fortran_site = outer_site;
    return result;
}

#define DEFINE_ENTRY(symbol, call, spelling, parameters, target, arguments) \
    IPRO_EXPORT long symbol(parameters); \
    IPRO_EXPORT long symbol(parameters) \
    { \
        entered.entry = IPRO_MPI_##call * SPELLINGS + (spelling); \
        entered.return_address = __builtin_return_address(0); \
        return target(arguments); \
    }
#define DEFINE_ENTRIES(name, fortran_name, payload) \
    DEFINE_ENTRY(MPI_##name, name, PLAIN, WORDS, from_c, PASSED) \
    DEFINE_ENTRY(PMPI_##name, name, PROFILING, WORDS, from_c, PASSED) \
    DEFINE_ENTRY(mpi_##fortran_name##_, name, FORTRAN, FORTRAN_WORDS, from_fortran, FORTRAN_PASSED) \
    DEFINE_ENTRY(mpi_##fortran_name##_f08_, name, FORTRAN_2008, FORTRAN_WORDS, from_fortran, FORTRAN_PASSED) \
    DEFINE_ENTRY(mpi_##fortran_name##_f08ts_, name, FORTRAN_2008_ARRAYS, FORTRAN_WORDS, from_fortran, FORTRAN_PASSED)

IPRO_MPI_CALLS(DEFINE_ENTRIES)
