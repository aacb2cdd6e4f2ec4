/* SPDX-License-Identifier: MIT */
#include <benchmark/benchmark.h>

#include <string>

static void make_text(benchmark::State &state)
{
    for (auto turn : state) { // NOLINT(clang-analyzer-deadcode.DeadStores)
        std::string text(static_cast<size_t>(state.range(0)), 'x');
        benchmark::DoNotOptimize(text);
    }
}

BENCHMARK(make_text)->Arg(8)->Arg(800)->Iterations(1000)->Repetitions(3)->Unit(benchmark::kMicrosecond);
BENCHMARK_MAIN();
