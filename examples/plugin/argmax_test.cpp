// Checks argmax against its reference over random shapes, dtypes, layouts and schedules.
#include <iostream>
#include <tilelab/tilelab.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: argmax_test LIBRARY\n";
    return 2;
  }
  tilelab::Registry registry;
  tilelab::load_plugin(registry, argv[1]);

  const auto failure = tilelab::check_operator([&](tilelab::Trial& trial) {
    tilelab::Value x = trial.input();
    // Rounding makes ties, the root of a negative number is NaN, and the logarithm of 0 is the least float.
    if (is_float(x.type().dtype())) x = cast(cast(x * 3, tilelab::DType::int32), x.type().dtype());
    if (is_float(x.type().dtype()) && trial.between(0, 1) == 1)
      x = trial.between(0, 1) == 1 ? sqrt(x + 1) : log(relu(x - 1));
    const tilelab::Value places = tilelab::call(registry.find("argmax"), {x}, {{"axis", trial.axis(x)}});
    return trial.between(0, 3) == 0 ? cast(places, tilelab::DType::int32) : places;
  });
  std::cout << failure.value_or("argmax agrees with its reference") << '\n';
  return failure ? 1 : 0;
}
