// SPDX-License-Identifier: MIT
// With -shared, a library with the symbols of Caliper's that its macros call, each of which only prints its name.
// Without, a user of it.
#include <cstdint>
#include <cstdio>

extern "C" {
extern uint64_t cali_loop_attr_id;
void cali_begin_region(const char *name);
void cali_end_region(const char *name);
void cali_begin_string(uint64_t attribute, const char *name);
void cali_end(uint64_t attribute);
void cali_set_global_double_byname(const char *key, double value);
void plugin_run(double unused);
}

namespace cali
{
struct Function {
    explicit Function(const char *name);
    ~Function();
};

struct Loop {
    explicit Loop(const char *name);
    ~Loop();
    void end();

  private:
    void *state = nullptr;
};
} // namespace cali

#ifdef LIBRARY
uint64_t cali_loop_attr_id = UINT64_MAX;

// clang-format off
void cali_begin_region(const char *name) { cali_loop_attr_id = 7; printf("begin %s\n", name); }
void cali_end_region(const char *name) { printf("end %s\n", name); }
void cali_begin_string(uint64_t attribute, const char *name) { printf("begin %d %s\n", int(attribute), name); }
void cali_end(uint64_t attribute) { printf("end %d\n", int(attribute)); }
void cali_set_global_double_byname(const char *key, double value) { printf("%s %g\n", key, value); }
cali::Function::Function(const char *name) { cali_begin_region(name); }
cali::Function::~Function() { puts("~Function"); }
cali::Loop::Loop(const char *name) { cali_begin_string(cali_loop_attr_id, name); }
cali::Loop::~Loop() { end(); }
void cali::Loop::end() { puts("Loop::end"); }
// clang-format on
#else
void plugin_run(double)
{
    cali::Function function("work");
    cali_set_global_double_byname("size", 1.5);
    cali_begin_string(cali_loop_attr_id, "c loop");
    cali_begin_string(99, "no region");
    cali_begin_region("body");
    cali_end_region("body");
    cali_end(99);
    cali_end(cali_loop_attr_id);
    cali::Loop ended("ended");
    ended.end();
    cali::Loop left("left");
}

int main()
{
    plugin_run(0);
}
#endif
