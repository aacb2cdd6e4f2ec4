/* SPDX-License-Identifier: MIT */
/* Every form of new, in a program or a plug-in that loses nothing unless it is given an argument. */
#include "burn.h"

#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

struct alignas(256) Wide {
    char bytes[1024];
};

struct Named {
    std::string name;
};

static void *volatile escaped;
static Named *volatile array_with_count;
static std::map<int, std::string> table;

template <class T> static T *escape(T *block)
{
    escaped = block;
    escaped = nullptr;
    return block;
}

extern "C" WHOLE void every_new()
{
    auto *plain = escape(new char);
    auto *array = escape(new char[1000000]);
    auto *quiet = escape(new (std::nothrow) char[200000]);
    auto *wide = escape(new Wide);
    auto *wide_array = escape(new (std::nothrow) Wide[10]);
    CHECK((size_t)wide % 256 == 0 && (size_t)wide_array % 256 == 0);
    delete plain;
    delete[] array;
    delete[] quiet;
    delete wide;
    delete[] wide_array;
}

WHOLE static void lose_vector()
{
    escape(new std::vector<int>(100));
}

WHOLE static void use_the_library()
{
    std::thread([] { table[1] = std::string(100, 'x'); }).join();
    array_with_count = new Named[3];
#ifndef NO_FAILURE // Valgrind cannot throw
    try {
        volatile size_t huge = SIZE_MAX / 4;
        delete[] escape(new char[huge]);
    } catch (const std::bad_alloc &error) {
        std::cout << error.what() << std::endl;
    }
#endif
}

int main(int argc, char **)
{
    if (argc > 1)
        lose_vector();
    use_the_library();
    every_new();
}
