/* SPDX-License-Identifier: MIT */
/* C++ names of each kind, and exceptions thrown all the while. */
#include "burn.h"

#include <stdexcept>
#include <thread>

namespace physics
{
template <typename Real> struct Solver {
    WHOLE void step(int /*unused*/)
    {
        BURN(0.1);
    }

    WHOLE void step(double /*unused*/)
    {
        BURN(0.1);
        helper();
    }

    __attribute__((always_inline)) void helper()
    {
        BURN(0.1);
    }
};

namespace
{
inline __attribute__((always_inline)) void private_helper()
{
    BURN(0.1);
}
} // namespace
} // namespace physics

WHOLE static void thrower(int depth)
{
    if (depth == 0)
        throw std::runtime_error("expected");
    thrower(depth - 1);
}

WHOLE static void throw_and_catch()
{
    long thrown = 0, caught = 0;
    UNTIL_CPU_SECONDS (cpu_seconds() + 0.4) {
        thrown++;
        try {
            thrower(10);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    CHECK(thrown == caught);
}

int main()
{
    physics::Solver<float> solver;
    solver.step(1);
    solver.step(1.0);
    physics::private_helper();
    std::thread([] { BURN(0.1); }).join();
    throw_and_catch();
}
