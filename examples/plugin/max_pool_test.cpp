// Checks max_pool, with a pad fused into it, against its reference over random windows, dtypes, layouts and schedules.
#include <iostream>
#include <tilelab/tilelab.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: max_pool_test LIBRARY\n";
    return 2;
  }
  tilelab::Registry registry;
  tilelab::load_plugin(registry, argv[1]);

  const auto failure = tilelab::check_operator([&](tilelab::Trial& trial) {
    const auto mode = trial.between(0, 1) == 0 ? tilelab::PadMode::constant : tilelab::PadMode::replicate;
    tilelab::Value x = trial.input();
    x = pad(x, {trial.between(0, 6), trial.between(0, 6)}, {.mode = mode});
    for (int64_t pools = trial.between(1, 2); pools > 0; --pools) {
      const tilelab::Shape shape = x.type().shape();
      std::vector<int64_t> window;
      std::vector<int64_t> strides;
      for (int axis = std::max(0, shape.rank() - 2); axis < shape.rank(); ++axis) {
        window.push_back(trial.between(1, std::min<int64_t>(5, shape[axis])));
        strides.push_back(trial.between(1, 3));
      }
      x = tilelab::call(registry.find("max_pool"), {x}, {{"window", window}, {"strides", strides}});
    }
    return x;
  });
  std::cout << failure.value_or("max_pool agrees with its reference") << '\n';
  return failure ? 1 : 0;
}
