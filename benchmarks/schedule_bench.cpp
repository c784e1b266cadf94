// How fast tiles are swept and tuned, and how close the default schedule comes to the tuned one.
#include <benchmark/benchmark.h>

#include <cmath>
#include <tilelab/tilelab.hpp>

namespace {

using namespace tilelab;

void report_default_over_tuned(benchmark::State& state, const std::vector<double>& ratios) {
  double log_sum = 0;
  for (const double ratio : ratios) log_sum += std::log(ratio);
  state.counters["default_mean"] = std::exp(log_sum / static_cast<double>(ratios.size()));
  state.counters["default_worst"] = std::ranges::max(ratios);
}

void tune_efficientnet(benchmark::State& state) {
  const Suite suite = Suite::load(TILELAB_CONFIGS "/efficientnet.json");
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    for (const CaseReport& report : tune(suite, {}, {.timing_only = true})) {
      ratios.push_back(static_cast<double>(report.tuning.value().default_cycles) /
                       static_cast<double>(report.report.cycles));
    }
  }
  report_default_over_tuned(state, ratios);
}
BENCHMARK(tune_efficientnet)->UseRealTime()->Unit(benchmark::kSecond)->Iterations(1);

/// Target for each case: under 2 s, and a default schedule within 1.15 times the tuned cycles.
void tune_hard_case(benchmark::State& state) {
  const Suite suite = Suite::load(TILELAB_HARD_TO_TUNE);
  const std::string name = suite.case_names().at(state.range());
  state.SetLabel(name);
  while (state.KeepRunning()) {
    const CaseReport report = tune(suite, {.cases = {name}}, {.timing_only = true}).front();
    state.counters["default_over_tuned"] =
        static_cast<double>(report.tuning.value().default_cycles) / static_cast<double>(report.report.cycles);
    state.counters["complete"] = report.tuning.value().complete ? 1 : 0;
  }
}
BENCHMARK(tune_hard_case)->DenseRange(0, 7)->UseRealTime()->Unit(benchmark::kSecond)->Iterations(1);

Function product_of(const benchmark::State& state) {
  Function function("product");
  const Value a = function.input("a", {state.range(0), state.range(2)}, DType::bf16);
  function.output("y", matmul(a, function.input("b", {state.range(2), state.range(1)}, DType::bf16)));
  return function;
}

/// Includes the search for the default schedule. Target: under 50 ms.
void time_product(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(time_program(lower(product_of(state))).cycles);
}
BENCHMARK(time_product)->Args({8192, 8192, 8192})->UseRealTime()->Unit(benchmark::kMillisecond);

/// Target for each shape: under 2 s.
void tune_product(benchmark::State& state) {
  while (state.KeepRunning()) {
    const Tuned tuned = tune(product_of(state));
    state.counters["default_over_tuned"] =
        static_cast<double>(tuned.tuning.default_cycles) / static_cast<double>(time_program(tuned.program).cycles);
  }
}
BENCHMARK(tune_product)
    ->Args({8192, 8192, 8192})
    ->Args({1000, 777, 3333})
    ->Args({1, 151'936, 4096})
    ->Args({64, 64, 1'000'000})
    ->UseRealTime()
    ->Unit(benchmark::kSecond)
    ->Iterations(1);

/// One op of each kind in turn, on up to 4 million elements.
Value random_op(Trial& trial, int64_t kind) {
  Shape shape;
  while (shape.rank() == 0 || volume(shape) > 4'000'000) {
    shape = Shape::filled(static_cast<int>(trial.between(2, 4)), 1);
    for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = trial.between(1, int64_t{1} << trial.between(1, 12));
  }
  const Value x = trial.input(shape, trial.float_dtype());
  const DimList pads{trial.between(0, 9), trial.between(0, 40), trial.between(0, 3), trial.between(0, 3)};
  switch (kind % 6) {
    case 0:
      return pad(x, pads);
    case 1:
      return pad(x, pads, {.mode = PadMode::reflect});
    case 2:
      return transpose(x, static_cast<int>(trial.axis(x)), -1);
    case 3:
      return reduce_sum(x, {.axes = DimList{trial.axis(x)}});
    case 4:
      return relu(add(x, trial.input({shape[shape.rank() - 1]}, x.type().dtype())));
    default:
      return exp(x);
  }
}

void tune_random_shapes(benchmark::State& state) {
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    for (int seed = 0; seed < 120; ++seed) {
      Function function("random");
      Trial trial(function, seed);
      function.output("y", random_op(trial, seed));
      const Tuned tuned = tune(function);
      ratios.push_back(static_cast<double>(tuned.tuning.default_cycles) /
                       static_cast<double>(time_program(tuned.program).cycles));
    }
  }
  report_default_over_tuned(state, ratios);
}
BENCHMARK(tune_random_shapes)->UseRealTime()->Unit(benchmark::kSecond)->Iterations(1);

}  // namespace
