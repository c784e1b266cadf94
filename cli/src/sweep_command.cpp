#include "flags.hpp"
#include "progress_bar.hpp"
#include "support/text.hpp"
#include "sweep_output.hpp"

namespace tilelab::cli {
namespace {

Shard parse_shard(const std::string& text) {
  const std::vector<std::string_view> parts = internal::split(text, "/");
  const int64_t index = parts.size() == 2 ? internal::parse_integer(parts[0]).value_or(0) : 0;
  const int64_t count = parts.size() == 2 ? internal::parse_integer(parts[1]).value_or(0) : 0;
  if (index < 1 || index > count || count > INT32_MAX)
    throw Error("--shard", internal::quote(text) + " is no shard. Give I/N with I from 1 to N, such as 2/8.");
  return {static_cast<int>(index), static_cast<int>(count)};
}

SweepReport sweep_as_asked(const Arguments& arguments) {
  const Overrides overrides = read_overrides(arguments);
  ProgressBar bar;
  SweepOptions options{.verify = arguments.has("--verify"),
                       .threads = read_run_options(arguments).threads,
                       .shard = parse_shard(arguments.find("--shard").value_or("1/1")),
                       .progress = [&](int64_t done, int64_t total) { bar.show(done, total); }};
  for (const char* flag : {"--plugin", "--machine"}) {
    for (const std::string& value : arguments.all(flag)) options.flags.insert(options.flags.end(), {flag, value});
  }
  return sweep(read_suite(arguments), overrides, options);
}

}  // namespace

Command sweep_command() {
  const std::vector<Flag> own = {
      {.name = "--shard", .value = "I/N", .help = "Time only every Nth point, from the Ith; `merge` joins the reports"},
      {.name = "--verify", .help = "Also run each point on data, and compare with the reference"},
      {.name = "--threads", .value = "N", .help = "Host threads; 0, the default, takes them all"},
  };
  return {.name = "sweep",
          .summary = "Time a grid of tiles, cores, buffers, machines and symbols",
          .flags = all_of({experiment_flags(), own, sweep_output_flags()}),
          .execute = [](const Arguments& arguments) { return report_sweep(sweep_as_asked(arguments), arguments); }};
}

}  // namespace tilelab::cli
