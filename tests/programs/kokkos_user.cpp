// SPDX-License-Identifier: MIT
// Kokkos' kernels, regions and sections, in a program that knows nothing of ipro.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    Kokkos::ScopeGuard kokkos(argc, argv);
    Kokkos::Tools::declareMetadata("mesh", "fine");
    Kokkos::Profiling::ProfilingSection section("section");
    section.start();
    Kokkos::Profiling::pushRegion("solve");
    long sum = 0;
    for (int step = 0; step < 3; step++) {
        Kokkos::parallel_for("fill", 10, KOKKOS_LAMBDA(int){});
        Kokkos::parallel_reduce(
            "sum", 10, KOKKOS_LAMBDA(int i, long &part) { part += i; }, sum);
    }
    section.stop();
    Kokkos::parallel_scan(
        "scan", 10, KOKKOS_LAMBDA(int i, long &part, bool) { part += i; });
    Kokkos::Profiling::popRegion();
    return sum != 45;
}
