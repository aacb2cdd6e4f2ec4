// SPDX-License-Identifier: MIT
// libipro's C++ guards.
#include <ipro/ipro.h>
#include <stdexcept>
#include <string>
#include <vector>

static const ipro::Scope whole_program("static");

static void fail()
{
    IPRO_SCOPE("thrown through");
    throw std::runtime_error("on purpose");
}

int main() // NOLINT(bugprone-exception-escape)
{
    ipro::Loop loop("loop");
    for (int i = 0; i < 3; i++) {
        loop.iteration();
        try {
            IPRO_SCOPE(std::string("try ") + "this");
            fail();
        } catch (const std::runtime_error &) {
            ipro::Scope caught(std::vector<char>{'c', 'a', 'u', 'g', 'h', 't'}); // with no NUL, as a string_view may be
        }
    }
    loop.end();
    IPRO_SCOPE("after");
}
