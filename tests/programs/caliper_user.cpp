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

    cali::Annotation("size").set(12);
    cali::Annotation stage("stage", CALI_ATTR_NESTED);
    cali::Annotation::Guard guard(stage.begin("write"));
    CALI_CXX_MARK_LOOP_BEGIN(files, "never ended");
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    cali::ConfigManager manager;
    manager.set_default_parameter("output", "stdout");
    if (!manager.add(argc > 1 ? argv[1] : ""))
        std::cout << "refused: " << manager.error_msg() << '\n';
    manager.start();
    run();
    manager.flush();
}
