// How many points a sweep times in a second.
#include <benchmark/benchmark.h>

#include <tilelab/sweep.hpp>

namespace {

void sweep_small_images(benchmark::State& state) {
  const tilelab::Suite suite = tilelab::Suite::load(TILELAB_CONFIGS "/sweep.json");
  double points = 0;
  while (state.KeepRunning()) points += static_cast<double>(tilelab::sweep(suite).cases.at(0).points.size());
  state.counters["points"] = benchmark::Counter(points, benchmark::Counter::kAvgIterations);
  state.counters["points_per_second"] = benchmark::Counter(points, benchmark::Counter::kIsRate);
}
BENCHMARK(sweep_small_images)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
