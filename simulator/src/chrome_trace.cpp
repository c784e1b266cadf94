#include <fmt/compile.h>

#include <tilelab/internal/arithmetic.hpp>
#include <tilelab/internal/files.hpp>
#include <tilelab/trace.hpp>
#include <utility>

namespace tilelab {

void save_trace(const std::filesystem::path& path, const Program& program) {
  internal::OutputFile file(path);
  const double clock = program.machine.clock_mhz();
  std::string line;
  std::string_view separator;
  file.write("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
  for_each_event(program, [&](const Event& event) {
    const MicroOp& op = event.instruction.op;
    line.clear();
    fmt::format_to(std::back_inserter(line),
                   FMT_COMPILE(R"({}{{"name":"{}","cat":"micro_op","ph":"X","pid":{},"tid":{},"ts":{},"dur":{},)"
                               R"("args":{{"start_cycle":{},"cycles":{}}}}})"),
                   std::exchange(separator, ",\n"), to_string(op.opcode), event.instruction.core,
                   static_cast<int>(info(op.opcode).pipe), internal::real(event.start_cycle) / clock,
                   internal::real(event.cycles) / clock, event.start_cycle, event.cycles);
    file.write(line);
  });
  file.write("\n]}\n");
  file.commit();
}

}  // namespace tilelab
