// The simulator's speed, as a ratio to a memcpy of the same bytes in the same run.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstring>
#include <tilelab/tilelab.hpp>

namespace {

using namespace tilelab;

template <typename Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void pad_64x128(benchmark::State& state) {
  Function function("pad");
  const Value x = function.input("x", {8, 64, 224, 224}, DType::bf16);
  const Value y = pad(x, {0, 1, 0, 1});
  function.output("y", y);
  const Tensors inputs = {{"x", Tensor::random(x.type())}};
  const Tensor from = Tensor::random(y.type());
  Tensor to(y.type());
  double copying = 0;
  double simulating = 0;
  while (state.KeepRunning()) {
    copying += seconds_of([&] { std::memcpy(to.mutable_bytes().data(), from.bytes().data(), from.bytes().size()); });
    Program program;
    double seconds = seconds_of([&] { program = lower(function, {.tile = {64, 128}}); });
    seconds += simulate(program, inputs, {.verify = false, .threads = 1}).host_seconds;
    state.SetIterationTime(seconds);
    simulating += seconds;
  }
  state.counters["times_memcpy"] = simulating / copying;
}
BENCHMARK(pad_64x128)->UseManualTime()->Unit(benchmark::kMillisecond);

}  // namespace
