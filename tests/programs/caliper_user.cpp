// SPDX-License-Identifier: MIT
// A C++ program written for Caliper. An argument is a configuration for its ConfigManager.
#include <caliper/cali-manager.h>
#include <caliper/cali.h>

static void relax()
{
    CALI_CXX_MARK_FUNCTION;
    CALI_CXX_MARK_SCOPE("sweep");
}

static void run()
{
    CALI_CXX_MARK_FUNCTION;
    CALI_CXX_MARK_LOOP_BEGIN(steps, "steps");
    for (int i = 0; i < 4; i++) {
        CALI_CXX_MARK_LOOP_ITERATION(steps, i);
        relax();
    }
    CALI_CXX_MARK_LOOP_END(steps);
    CALI_CXX_MARK_LOOP_END(steps);
    cali_set_global_uint_byname("hash", 12345678901234567890U);
    cali::Annotation("solver", CALI_ATTR_GLOBAL).set("jacobi");

    cali::Annotation("size").set(12);
    cali::Annotation stage("stage", CALI_ATTR_NESTED);
    cali::Annotation::Guard guard(stage.begin("write"));
    {
        cali::Annotation level("level", CALI_ATTR_NESTED), flag("flag", CALI_ATTR_NESTED);
        cali::Annotation::Guard in_level(level.begin(7)), in_flag(flag.begin());
    }
    CALI_CXX_MARK_LOOP_BEGIN(files, "never ended");
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    cali::ConfigManager manager;
    manager.set_default_parameter("output", "stdout");
    cali::ConfigManager::argmap_t own;
    if (!manager.add(argc > 1 ? argv[1] : "", own))
        std::cout << "refused: " << manager.error_msg() << '\n';
    for (const auto &pair : own)
        if (pair.first != "output")
            std::cout << pair.first << " is " << pair.second << '\n';
    manager.start();
    run();
    manager.flush();
}
