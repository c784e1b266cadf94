// libFuzzer's entry to the file readers. FUZZ_FILE names a scratch file, whose extension picks the reader.
// An `Error` or a `Fault` is a right answer; a crash, any other exception or a wrong result is a finding.
#include <cstdlib>
#include <fstream>
#include <tilelab/compare.hpp>
#include <tilelab/onnx.hpp>
#include <tilelab/tilelab.hpp>

namespace {

using namespace tilelab;

/// Keeps each input's run short.
constexpr int64_t most_bytes = 1 << 16;

const Overrides& small_machine() {
  static const Overrides small{.machine = Machine().with("memory_bytes", most_bytes).with("cores", 4)};
  return small;
}

void fuzz_tensor(const std::filesystem::path& path, std::size_t choice) {
  const std::array<TensorType, 3> types = {TensorType({2, 3}, DType::fp32),
                                           TensorType({2, 3}, DType::bf16, Layout::tile),
                                           TensorType({2, 2}, DType::int8, Layout::row_major, Shape{2, 3})};
  load_tensor(path, types[choice % types.size()], "x");
}

void fuzz_experiment(const std::filesystem::path& path) {
  const Suite suite = Suite::load(path);
  const auto is_quick = [](const CaseReport& report) { return report.report.cycles < 200'000; };
  if (!std::ranges::all_of(run(suite, small_machine(), {.timing_only = true, .threads = 1}), is_quick)) return;
  const std::vector<CaseReport> reports = run(suite, small_machine(), {.threads = 1});
  for (const CaseReport& report : reports) {
    if (report.status == Status::mismatch || report.status == Status::fault) std::abort();
  }
  to_text(reports);
  to_json(reports);
}

void fuzz_program(const std::filesystem::path& path) {
  const Program program = load_program(path);
  Tensors inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.type.bytes() > most_bytes) return;
    if (tensor.is_input) inputs.emplace(tensor.name, Tensor::arange(tensor.type));
  }
  if (program.machine.ub_bytes() > Machine().ub_bytes()) return;
  // A few lines of loops may ask for more tiles than can run before the fuzzer times out.
  if (std::ranges::any_of(program.kernels, [](const Kernel& kernel) { return kernel.tiles > 10'000; })) return;
  simulate(program, inputs, {.verify = false, .threads = 1});
  simulate(program, inputs, {.threads = 1});
}

void fuzz_measurements(const std::filesystem::path& path) {
  static const Machine machine;
  const Measurements measurements = load_measurements(path);
  check_machine(machine, measurements.rows);
}

void fuzz_onnx(const std::filesystem::path& path, std::size_t choice) {
  to_json(import_onnx(path));
  const OnnxOptions options{.floats = choice % 2 == 0 ? std::nullopt : std::optional(DType::fp16)};
  // Choosing tiles would take most of the time, and is no part of the reader.
  Overrides overrides = small_machine();
  if (choice % 31 != 0) overrides.schedule = {.tile = {64}, .cores = 1, .buffers = 1};
  const ModelReport report = time_model(load_onnx(path, options), overrides, {.threads = 1});
  to_text(report);
  to_json(report);
}

void fuzz_profile(const std::filesystem::path& path) {
  const ProfileComparison comparison = compare_profile(path, small_machine(), {.threads = 1});
  to_text(comparison);
  to_json(comparison);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const scratch = std::getenv("FUZZ_FILE");
  if (scratch == nullptr) std::abort();
  const std::filesystem::path path = scratch;
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  try {
    if (path.extension() == ".json") {
      fuzz_experiment(path);
    } else if (path.extension() == ".jsonl") {
      fuzz_program(path);
    } else if (path.extension() == ".csv") {
      fuzz_measurements(path);
    } else if (path.extension() == ".onnx") {
      fuzz_onnx(path, size);
    } else if (path.extension() == ".profile") {
      fuzz_profile(path);
    } else {
      fuzz_tensor(path, size);
    }
  } catch (const Error&) {
    return 0;
  } catch (const Fault&) {
    return 0;
  }
  return 0;
}
