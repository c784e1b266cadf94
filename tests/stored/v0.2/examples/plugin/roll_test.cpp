// Checks roll against its reference over random shapes, dtypes, layouts and schedules.
#include <iostream>
#include <tilelab/check_operator.hpp>
#include <tilelab/plugin.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: roll_test LIBRARY\n";
    return 2;
  }
  tilelab::Registry registry;
  tilelab::load_plugin(registry, argv[1]);

  const auto failure = tilelab::check_operator([&](tilelab::Trial& trial) {
    const tilelab::Value x = trial.input();
    return tilelab::call(registry.find("roll"), {x}, {{"shift", trial.between(-70, 70)}, {"axis", trial.axis(x)}});
  });
  std::cout << failure.value_or("roll agrees with its reference") << '\n';
  return failure ? 1 : 0;
}
