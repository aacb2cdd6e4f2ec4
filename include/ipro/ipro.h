/* SPDX-License-Identifier: MIT */
/* libipro: names for the parts of a program, in its profile. Link with `pkg-config --cflags --libs ipro`.
 *
 * Under `ipro run` all of this is recorded. Otherwise it is off, at the cost of testing one variable, until
 * IPRO_CONFIG, the file ipro.config or ipro_configure turns it on. With IPRO_DISABLE defined it compiles to nothing,
 * evaluates no argument of a macro, and needs no library.
 *
 * Any thread may call any function. A name is any text; it is copied, and cut at 4,096 bytes. */
#ifndef IPRO_IPRO_H
#define IPRO_IPRO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Members are only ever appended. A figure that takes more visits than have ended is NaN. */
struct ipro_figures {
    uint64_t count; /* of the visits that have ended */
    uint64_t iterations;
    double total_seconds; /* these two include the open visits so far */
    double self_seconds;
    double min_seconds;
    double mean_seconds;
    double max_seconds;
    double deviation_seconds;
};

#define IPRO_INLINE_ static __inline__ __attribute__((always_inline, no_instrument_function, unused))
#define IPRO_JOIN_(left, right) left##right
#define IPRO_UNIQUE_(counter) IPRO_JOIN_(ipro_scope_, counter)

#ifndef IPRO_DISABLE

/* A region lasts from its beginning to the end of the same name, on the same thread. Regions nest. */
#define IPRO_BEGIN(name) ipro_begin_(name)
#define IPRO_END(name) ipro_end_(name)
/* A region that ends with the enclosing block. */
#define IPRO_SCOPE(name) \
    const unsigned IPRO_UNIQUE_(__COUNTER__) __attribute__((cleanup(ipro_leave_), unused)) = ipro_enter_(name)

/* A loop is a region whose iterations are counted over time. Mark the start of each. */
#define IPRO_LOOP_BEGIN(name) ipro_loop_begin_(name)
#define IPRO_ITERATION() (IPRO_MAY_RECORD_ ? (ipro_iteration)() : (void)0)
#define IPRO_LOOP_END(name) ipro_end_(name)

/* Each adds to a sum of the innermost open region. Reports show them as rates too. */
#define IPRO_COUNT(name, amount) ipro_count_(name, (double)(amount))
#define IPRO_WORK(bytes, flops, items) ipro_work_((double)(bytes), (double)(flops), (double)(items))

/* The same as functions. */
void ipro_begin(const char *name);
void ipro_end(const char *name);
void ipro_loop_begin(const char *name);
void ipro_iteration(void);
void ipro_loop_end(const char *name);
void ipro_count(const char *name, double amount);
void ipro_work(double bytes, double flops, double items);

/* For a name that does not end in NUL. The result, for ipro_end_visit, is 0 when nothing is recorded. */
unsigned ipro_begin_sized(const char *name, size_t bytes);
unsigned ipro_loop_begin_sized(const char *name, size_t bytes);
void ipro_end_sized(const char *name, size_t bytes);
/* Does nothing if that region has ended already. */
void ipro_end_visit(unsigned visit);

/* A fact about the run. The last value of a key counts. */
void ipro_meta(const char *key, const char *text);
void ipro_meta_number(const char *key, double number);

/* Stop and restart all measuring in the process: regions, counters, calls and samples. They do not nest. */
void ipro_pause(void);
void ipro_resume(void);

/* Turns recording on, as IPRO_CONFIG would. Gives 0, or -1 after saying on standard error what is wrong. */
int ipro_configure(const char *configuration);
/* Writes the configured outputs now, as well as at exit. Gives 0 or -1 likewise. */
int ipro_flush(void);
int ipro_is_recording(void);

int ipro_read_sized(const char *name, size_t bytes, struct ipro_figures *figures, size_t figures_bytes);

/* What follows is how the macros work, and no part of the interface. */
extern int ipro_may_record_;
#define IPRO_MAY_RECORD_ __builtin_expect(__atomic_load_n(&ipro_may_record_, __ATOMIC_RELAXED), 0)

IPRO_INLINE_ size_t ipro_length_(const char *name)
{
    return name ? __builtin_strlen(name) : 0;
}

IPRO_INLINE_ unsigned ipro_enter_(const char *name)
{
    return IPRO_MAY_RECORD_ ? ipro_begin_sized(name, ipro_length_(name)) : 0;
}

IPRO_INLINE_ void ipro_leave_(const unsigned *visit)
{
    if (*visit)
        ipro_end_visit(*visit);
}

IPRO_INLINE_ void ipro_begin_(const char *name)
{
    ipro_enter_(name);
}

IPRO_INLINE_ void ipro_end_(const char *name)
{
    if (IPRO_MAY_RECORD_)
        ipro_end_sized(name, ipro_length_(name));
}

IPRO_INLINE_ void ipro_loop_begin_(const char *name)
{
    if (IPRO_MAY_RECORD_)
        ipro_loop_begin_sized(name, ipro_length_(name));
}

IPRO_INLINE_ void ipro_count_(const char *name, double amount)
{
    if (IPRO_MAY_RECORD_)
        ipro_count(name, amount);
}

IPRO_INLINE_ void ipro_work_(double bytes, double flops, double items)
{
    if (IPRO_MAY_RECORD_)
        ipro_work(bytes, flops, items);
}

#define ipro_begin(name) ipro_begin_(name)
#define ipro_end(name) ipro_end_(name)

#else

#define IPRO_BEGIN(name) ((void)sizeof(name))
#define IPRO_END(name) ((void)sizeof(name))
#define IPRO_SCOPE(name) ((void)sizeof(name))
#define IPRO_LOOP_BEGIN(name) ((void)sizeof(name))
#define IPRO_ITERATION() ((void)0)
#define IPRO_LOOP_END(name) ((void)sizeof(name))
#define IPRO_COUNT(name, amount) ((void)sizeof(name), (void)sizeof(amount))
#define IPRO_WORK(bytes, flops, items) ((void)sizeof(bytes), (void)sizeof(flops), (void)sizeof(items))
#define IPRO_MAY_RECORD_ 0

#define IPRO_UNUSED_ __attribute__((unused))
/* clang-format off */
IPRO_INLINE_ void ipro_begin(const char *name IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_end(const char *name IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_loop_begin(const char *name IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_iteration(void) {}
IPRO_INLINE_ void ipro_loop_end(const char *name IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_count(const char *name IPRO_UNUSED_, double amount IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_work(double bytes IPRO_UNUSED_, double flops IPRO_UNUSED_, double items IPRO_UNUSED_) {}
IPRO_INLINE_ unsigned ipro_begin_sized(const char *name IPRO_UNUSED_, size_t bytes IPRO_UNUSED_) { return 0; }
IPRO_INLINE_ unsigned ipro_loop_begin_sized(const char *name IPRO_UNUSED_, size_t bytes IPRO_UNUSED_) { return 0; }
IPRO_INLINE_ void ipro_end_sized(const char *name IPRO_UNUSED_, size_t bytes IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_end_visit(unsigned depth IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_meta(const char *key IPRO_UNUSED_, const char *text IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_meta_number(const char *key IPRO_UNUSED_, double number IPRO_UNUSED_) {}
IPRO_INLINE_ void ipro_pause(void) {}
IPRO_INLINE_ void ipro_resume(void) {}
IPRO_INLINE_ int ipro_configure(const char *configuration IPRO_UNUSED_) { return 0; }
IPRO_INLINE_ int ipro_flush(void) { return 0; }
IPRO_INLINE_ int ipro_is_recording(void) { return 0; }
/* clang-format on */

IPRO_INLINE_ int ipro_read_sized(const char *name IPRO_UNUSED_, size_t bytes IPRO_UNUSED_, struct ipro_figures *figures,
                                 size_t figures_bytes)
{
    __builtin_memset(figures, 0, figures_bytes);
    return 0;
}

#endif

/* The figures so far of all regions of that name, in all threads of this process. It takes time in proportion to the
 * number of regions. Gives 1, or 0 and all zeros if nothing is being recorded or no such region has begun. */
IPRO_INLINE_ int ipro_read(const char *name, struct ipro_figures *figures)
{
    return ipro_read_sized(name, name ? __builtin_strlen(name) : 0, figures, sizeof *figures);
}

#ifdef __cplusplus
}

extern "C++" {
namespace ipro
{
#ifdef IPRO_DISABLE
inline namespace disabled
{ /* so that files built with and without it can be linked together */
#endif

/* A region that ends with the guard. Its name is a C string, a std::string or a std::string_view. */
template <bool is_loop> class __attribute__((unused)) Guard
{
  public:
    __attribute__((no_instrument_function)) explicit Guard(const char *name)
        : visit_(IPRO_MAY_RECORD_ ? begin(name, name ? __builtin_strlen(name) : 0) : 0)
    {
    }

    template <class Text, class = decltype(static_cast<Text *>(nullptr)->size())>
    __attribute__((no_instrument_function)) explicit Guard(const Text &name)
        : visit_(IPRO_MAY_RECORD_ ? begin(name.data(), name.size()) : 0)
    {
    }

    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;

    __attribute__((no_instrument_function)) ~Guard()
    {
        end();
    }

    /* Before its time. */
    __attribute__((no_instrument_function)) void end()
    {
        if (visit_)
            ipro_end_visit(visit_);
        visit_ = 0;
    }

    __attribute__((no_instrument_function)) void iteration() const
    {
        static_assert(is_loop, "only an ipro::Loop has iterations");
        if (visit_)
            ipro_iteration();
    }

  private:
    __attribute__((no_instrument_function)) static unsigned begin(const char *name, size_t bytes)
    {
        return is_loop ? ipro_loop_begin_sized(name, bytes) : ipro_begin_sized(name, bytes);
    }

    unsigned visit_;
};

using Scope = Guard<false>;
using Loop = Guard<true>;

#ifdef IPRO_DISABLE
}
#endif
} // namespace ipro
}

#ifndef IPRO_DISABLE
#undef IPRO_SCOPE
#define IPRO_SCOPE(name) \
    const ::ipro::Scope IPRO_UNIQUE_(__COUNTER__) \
    { \
        name \
    }
#endif
#endif

#endif
