// SPDX-License-Identifier: MIT
// Calls that exceptions leave, and tiny ones with C++'s names.
#include "burn.h"

static volatile int sink;

struct Cleaner {
    WHOLE ~Cleaner()
    {
        sink = sink + 1;
    }
};

WHOLE static void thrower(int depth) // NOLINT(misc-no-recursion)
{
    if (depth == 0)
        throw depth;
    thrower(depth - 1);
}

WHOLE static void middle()
{
    Cleaner cleaner;
    thrower(3);
}

WHOLE static void handled()
{
    sink = sink + 1;
}

WHOLE static void exceptions()
{
    for (int i = 0; i < 100; i++) {
        try {
            middle();
        } catch (int) {
            handled();
        }
    }
}

namespace grid
{
template <class Cell, int size> class Row
{
    Cell cells[size];

  public:
    WHOLE Cell &operator[](int i)
    {
        return cells[i % size];
    }

    WHOLE int length() const
    {
        return size;
    }
};

template <class Number> WHOLE Number twice(Number number)
{
    return 2 * number;
}

WHOLE int step(int number)
{
    return number + 1;
}

WHOLE int step_all(int times)
{
    Row<long, 4> row{};
    for (int i = 0; i < times; i++)
        row[i] = twice(step(row.length()));
    return static_cast<int>(row[0]);
}
} // namespace grid

WHOLE static void tiny()
{
    sink = grid::step_all(200000);
    auto touch = [] { sink = 1; };
    for (int i = 0; i < 200000; i++)
        touch();
}

MODES(MODE(exceptions), MODE(tiny)) // NOLINT(bugprone-exception-escape)
