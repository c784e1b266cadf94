// Every command and flag, bound to its field of `Options`. CLI11 is slow to compile, so only this file includes it.
#include "command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <tilelab/version.hpp>

#include "console.hpp"
#include "flag_values.hpp"
#include "machine/machine_model.hpp"
#include "support/locate.hpp"
#include "support/text.hpp"

namespace tilelab::cli {
namespace {

using internal::quote;
using Text = const std::string&;
using Take = std::function<void(Text)>;

constexpr int max_threads = 1024;

std::string usage_hint(const CLI::App& app) { return " See `tilelab " + app.get_name() + " --help`."; }

/// A flag with a value, or a positional argument. `take` gets each value, and any `Error` from it names the flag.
CLI::Option* repeatable(CLI::App& app, Text name, Text value_name, Text help, const Take& take, bool once = false) {
  const CLI::callback_t take_each = [&app, name, take, once](const CLI::results_t& values) {
    if (app.count("--help") > 0) return true;
    if (once && values.size() > 1) throw Error(name, "it is given more than once. Keep one.");
    for (Text value : values) {
      const bool is_next_flag = value.starts_with('-') && app.get_option_no_throw(value) != nullptr;
      if (value.empty() || is_next_flag) throw Error(name, "its value is missing." + usage_hint(app));
      internal::under_key(name, [&] { take(value); });
    }
    return true;
  };
  const bool is_positional = !name.starts_with('-');
  CLI::Option* option = app.add_option(name, take_each, once || is_positional ? help : help + " (repeatable)");
  return option->type_name(value_name)->expected(1)->take_all()->allow_extra_args(is_positional && !once);
}

CLI::Option* single(CLI::App& app, Text name, Text value_name, Text help, const Take& take) {
  return repeatable(app, name, value_name, help, take, true);
}

template <typename Field>
void toggle(CLI::App& app, Text name, Text help, Field& field, bool value = true) {
  const auto set = [&field, value] { field = value; };
  app.add_flag_callback(name, set, help)->disable_flag_override();
}

Take into(std::filesystem::path& path) {
  return [&path](Text text) { path = text; };
}

template <typename Field, typename Parse, typename... Limits>
Take into(Field& field, Parse parse, Limits... limits) {
  return [&field, parse, limits...](Text text) { field = parse(text, limits...); };
}

template <typename Item>
Take onto(std::vector<Item>& list) {
  return [&list](Text text) { list.emplace_back(text); };
}

Take into_machine(Options& options) {
  return [&options](Text text) { options.overrides.machine = Machine::find(options.machine = text); };
}

void plugin_flag(CLI::App& app, Options& options) {
  repeatable(app, "--plugin", "LIB", "Load a library of operators", onto(options.plugins));
}

void threads_flag(CLI::App& app, int& threads) {
  single(app, "--threads", "N", "Host threads; 0, the default, takes them all",
         into(threads, parse_count, 0, max_threads));
}

void machine_flags(CLI::App& app, Options& options) {
  single(app, "--machine", "NAME|FILE", "A built-in machine or a machine file", into_machine(options));
  single(app, "--target", "chip|pto", "Lower for the chip's own instructions, or for what `emit` can write",
         [&](Text text) { options.overrides.target = internal::parse_target(text).name; });
  single(app, "--cache", "cold|warm", "Start with an empty L2, or as if just run before",
         into(options.overrides.cache, parse_cache));
}

void set_flag(CLI::App& app, Options& options) {
  repeatable(app, "--set", "SYMBOL=N", "Give a symbol its value",
             [&](Text text) { add_symbol(options.overrides.symbols, text); });
}

void schedule_flags(CLI::App& app, Schedule& schedule) {
  single(app, "--tile", "SIZES", "The tile's last axes, as 64,128 or 64x128; m,n,k of a product",
         into(schedule.tile, parse_tile));
  single(app, "--cores", "N", "Use at most this many simulated cores",
         into(schedule.cores, parse_count, 1, internal::max_cores));
  single(app, "--buffers", "N", "1 is serial, 2 is double buffering; up to 4",
         into(schedule.buffers, parse_count, 1, max_buffers));
  single(app, "--l1-depth", "N", "How many steps of a product's k one load into L1 holds",
         into(schedule.l1_depth, parse_count, 1, max_l1_depth));
  toggle(app, "--no-fuse", "Give each op its own kernel", schedule.fuse, false);
}

/// The FILE argument, and the flags that override the file's settings.
void experiment_flags(CLI::App& app, Options& options) {
  single(app, "FILE", "", "An experiment or a suite as JSON, or an .onnx model", into(options.file))->required();
  repeatable(app, "--case", "NAME", "Take only this case", onto(options.overrides.cases));
  schedule_flags(app, options.overrides.schedule);
  set_flag(app, options);
  machine_flags(app, options);
  plugin_flag(app, options);
}

void input_flag(CLI::App& app, Options& options) {
  repeatable(app, "--input", "NAME=FILE", "Read an input from a file",
             [&](Text text) { add_named_file(options.overrides.inputs, text); });
}

/// The flags for how to run, which files to read and write, and what to compare the results with.
void execution_flags(CLI::App& app, Options& options) {
  RunOptions& run = options.run;
  input_flag(app, options);
  single(app, "--out", "DIR", "Write DIR/OUTPUT.npy; for a suite, DIR/CASE/OUTPUT.npy", into(run.out));
  toggle(app, "--padded", "Write the outputs with their slack", run.padded);
  single(app, "--trace", "FILE", "Write a Chrome trace, which Perfetto opens", into(run.trace));
  single(app, "--html", "FILE", "Write a page with the timeline, tile map and roofline", into(run.html));
  toggle(app, "--timing-only", "Count cycles without holding any data", run.timing_only);
  toggle(app, "--no-verify", "Skip the reference, and the check for unwritten reads", run.verify, false);
  threads_flag(app, run.threads);
  repeatable(app, "--expect", "OUTPUT=FILE", "Compare an output with a dump, bit for bit",
             [&](Text text) { add_named_file(run.expect, text); });
  single(app, "--ulp", "N", "Let --expect be this many steps of the dtype off",
         into(run.tolerance.ulp, parse_count, 0, INT32_MAX));
  single(app, "--atol", "A", "Let --expect be A + R * |the dump's value| off", into(run.tolerance.atol, parse_amount));
  single(app, "--rtol", "R", "See --atol", into(run.tolerance.rtol, parse_amount));
  repeatable(app, "--explain", "y[I,J]", "Show how this element came to be",
             [&](Text text) { run.explain.push_back(parse_element(text)); });
  single(app, "--baseline", "REPORT", "Compare cycles with an earlier --json report", into(options.baseline));
  single(app, "--max-regress", "PERCENT", "Fail if a case is more than this much slower (default 0)",
         into(options.max_regress, parse_amount));
  toggle(app, "--strict", "Fail too if a case is only in the baseline, or only in this run", options.strict);
}

void sweep_output_flags(CLI::App& app, Options& options) {
  single(app, "--csv", "FILE", "Write a row for each point", into(options.csv));
  single(app, "--html", "FILE", "Write a page with a heat map and a table of the points", into(options.run.html));
}

void budget_flag(CLI::App& app, Options& options) {
  single(app, "--budget", "SECONDS", "Search for at most this long, and keep the best so far",
         into(options.run.search.seconds, parse_amount));
}

void model_flags(CLI::App& app, Options& options) {
  single(app, "MODEL", "", "An .onnx file", into(options.file))->required();
  repeatable(app, "--set", "SYMBOL=N,...", "Give a symbol its value, or several to compare",
             [&](Text text) { add_sizes(options.sizes, text); });
  single(app, "--dtype", "DTYPE", "Time its floats as fp32, fp16 or bf16", into(options.dtype, parse_dtype));
  toggle(app, "--tune", "Search for each region's fastest schedule", options.tune);
  budget_flag(app, options);
  schedule_flags(app, options.overrides.schedule);
  machine_flags(app, options);
  threads_flag(app, options.run.threads);
  single(app, "--save", "FILE", "Write the regions as a suite", into(options.save));
  single(app, "--csv", "FILE", "Write a row for each region", into(options.csv));
  single(app, "--html", "FILE", "Write a page with an overview, from which each region opens", into(options.run.html));
}

void compare_flags(CLI::App& app, Options& options) {
  single(app, "PROFILE", "", "An op_summary*.csv or kernel_details.csv", into(options.file))->required();
  single(app, "--machine", "NAME|FILE", "The chip that it was taken on, if not the one that it shows",
         into_machine(options));
  threads_flag(app, options.run.threads);
  single(app, "--csv", "FILE", "Write a row for each kind of kernel", into(options.csv));
}

void declare_commands(CLI::App& app, Options& options, Command& chosen) {
  const auto command = [&](Text name, Command function, Text summary) -> CLI::App& {
    return *app.add_subcommand(name, summary)->callback([&chosen, function] { chosen = function; });
  };
  CLI::App& run = command("run", run_command, "Lower, simulate, check against the reference, and report");
  experiment_flags(run, options);
  execution_flags(run, options);

  CLI::App& lower = command("lower", lower_command, "List the graph, its kernels and their micro-ops");
  experiment_flags(lower, options);
  toggle(lower, "--all", "List every micro-op that runs, not the loops", options.all);
  single(lower, "--save", "FILE", "Write the program as JSON Lines, for `replay`", into(options.save));
  toggle(lower, "--unroll", "Save a line for each micro-op, not the loops", options.unroll);

  CLI::App& emit = command("emit", emit_command, "Write the kernels as source for the chip, with a check of them");
  experiment_flags(emit, options);
  single(emit, "--out", "DIR", "The folder to write; for a suite, DIR/CASE", into(options.run.out))->required();
  input_flag(emit, options);
  single(emit, "--data-limit", "MIB", "Leave out the check's inputs and results if they take more (default 256)",
         into(options.emit.data_limit, parse_count, 0, INT32_MAX));
  threads_flag(emit, options.emit.threads);

  CLI::App& replay = command("replay", replay_command, "Execute and time a saved or hand-written program");
  single(replay, "PROGRAM", "", "A program file, as `lower --save` writes it", into(options.file))->required();
  machine_flags(replay, options);
  execution_flags(replay, options);

  CLI::App& sweep = command("sweep", sweep_command, "Time a grid of tiles, cores, buffers, machines and symbols");
  experiment_flags(sweep, options);
  single(sweep, "--shard", "I/N", "Time only every Nth point, from the Ith; `merge` joins the reports",
         into(options.sweep.shard, parse_shard));
  toggle(sweep, "--verify", "Also run each point on data, and compare with the reference", options.sweep.verify);
  threads_flag(sweep, options.sweep.threads);
  sweep_output_flags(sweep, options);

  CLI::App& merge = command("merge", merge_command, "Join the reports of a sweep's shards");
  repeatable(merge, "REPORT", "", "Each shard's --json report", onto(options.reports))->required();
  sweep_output_flags(merge, options);

  CLI::App& tune =
      command("tune", tune_command, "Search for the fastest schedule, and run it. A schedule flag fixes that part");
  experiment_flags(tune, options);
  single(tune, "--save", "FILE", "Write the experiment with the tuned schedule", into(options.save));
  budget_flag(tune, options);
  execution_flags(tune, options);

  CLI::App& calibrate = command("calibrate", calibrate_command, "Fit a machine's costs to measured cycles");
  single(calibrate, "CSV", "", "Measurements: op, dtype, rows, cols, cycles", into(options.file))->required();
  single(calibrate, "--machine", "NAME|FILE", "The machine to start from", into_machine(options));
  single(calibrate, "--save", "FILE", "Write the fitted machine", into(options.save));
  toggle(calibrate, "--check", "Only report the machine's errors", options.check);

  CLI::App& importer =
      command("import", import_command, "Write an ONNX model's nodes, or a list of ATen calls, as a suite");
  single(importer, "FILE", "", "An .onnx file, or text with ATen calls", into(options.file))->required();
  single(importer, "--save", "FILE", "Write the suite here instead of printing it", into(options.save));
  repeatable(importer, "--op", "NAME", "Take only this op; for ATen calls, their op", onto(options.ops));
  single(importer, "--dtype", "DTYPE", "The dtype of ATen calls; bf16 by default", into(options.dtype, parse_dtype));
  set_flag(importer, options);

  model_flags(command("model", model_command, "Time a whole ONNX model, and rank its regions"), options);
  compare_flags(command("compare", compare_command, "Put predictions beside a real chip's profile"), options);

  plugin_flag(command("ops", ops_command, "List the operators and their attributes"), options);
  CLI::App& machines =
      command("machines", machines_command, "List the built-in machines, or print one as a machine file");
  single(machines, "NAME", "", "A built-in machine or a machine file", [&](Text text) { options.machine = text; });
  toggle(machines, "--keys", "Say what each key of a machine file means", options.keys);
  plugin_flag(command("schema", schema_command, "Print a JSON Schema of experiment files, for editors"), options);
}

/// CLI11 would refuse stray words too, but wouldn't suggest the nearest name.
void refuse_stray_words(const CLI::App& app) {
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  const std::string choices = internal::joined(commands) + ". See `tilelab --help`.";
  for (Text word : app.remaining()) {
    throw Error("", word.starts_with('-') ? quote(word) + " needs a command before it: " + choices
                                          : internal::unknown("command", word, commands));
  }
  if (app.get_subcommands().empty()) throw Error("", "name a command: " + choices);

  const CLI::App& command = *app.get_subcommands().front();
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) flags.push_back(option->get_name());
  }
  for (Text word : command.remaining()) {
    if (word == "--") continue;
    throw Error(command.get_name(), word.starts_with('-')
                                        ? internal::unknown("flag", word.substr(0, word.find('=')), flags)
                                        : quote(word) + " is one argument too many." + usage_hint(command));
  }
}

}  // namespace

Command parse_command_line(const std::vector<std::string>& words, Options& options) {
  CLI::App app("Lowers tensor graphs to tiles of micro-ops, and runs them on a simulated NPU.", "tilelab");
  app.set_version_flag("--version", "tilelab " + std::string(version()), "Print the version and exit");
  app.require_subcommand(0, 1)->allow_extras();
  Command chosen = nullptr;
  declare_commands(app, options, chosen);
  toggle(app, "-v,--verbose", "Log each step to standard error", options.verbose);
  for (CLI::App* command : app.get_subcommands({})) {
    toggle(*command, "--json", "Print one JSON document instead of text", options.json);
    toggle(*command, "-v,--verbose", "Log each step to standard error", options.verbose);
  }

  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    refuse_stray_words(app);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
  } catch (const CLI::CallForVersion& request) {
    print(std::string(request.what()) + "\n");
  } catch (const CLI::RequiredError&) {
    refuse_stray_words(app);
    const CLI::App& command = *app.get_subcommands().front();
    const auto is_missing = [](const CLI::Option* option) { return option->get_required() && option->empty(); };
    const std::string missing = command.get_options(is_missing).at(0)->get_name();
    throw Error(command.get_name(), missing + " is missing." + usage_hint(command));
  } catch (const CLI::ParseError& error) {
    throw Error("", internal::printable(error.what()) + ". See `tilelab --help`.");
  }
  options.overrides.also_read = options.plugins;
  if (!options.baseline.empty()) options.overrides.also_read.push_back(options.baseline);
  return chosen;
}

std::string flag_for(std::string_view option) {
  static const std::map<std::string_view, std::string> irregular = {
      {"symbols", "--set"}, {"inputs", "--input"},       {"cases", "--case"},
      {"ops", "--op"},      {"fuse=false", "--no-fuse"}, {"verify=false", "--no-verify"}};
  if (irregular.contains(option)) return irregular.at(option);
  std::string flag = "--" + std::string(option);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace tilelab::cli
