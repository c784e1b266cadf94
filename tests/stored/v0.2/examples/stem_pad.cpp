// Builds EfficientNet's first pad, simulates it under two schedules, and reads an element of the result.
#include <iostream>
#include <tilelab/tilelab.hpp>

int main() {
  using namespace tilelab;

  Function stem("stem");
  const Value x = stem.input("x", {1, 3, 224, 224}, DType::bf16);
  stem.output("y", pad(x, {0, 1, 0, 1}, {.value = -1}));
  const Tensors inputs = {{"x", Tensor::random(x.type())}};

  // An empty schedule leaves every choice to tilelab.
  for (const Schedule& schedule : {Schedule{.tile = {8, 16}}, Schedule{}}) {
    const Program program = lower(stem, schedule, Machine::named("ascend910b"));
    const Result result = simulate(program, inputs);
    if (!result.verified()) return 1;

    const KernelReport& kernel = result.report.kernels.front();
    std::cout << "tile " << kernel.tile << " on " << kernel.cores << " cores: " << result.report.cycles
              << " cycles, corner element " << result.outputs.at("y").at({0, 0, 224, 224}) << '\n';
  }
}
