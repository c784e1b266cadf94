#include "parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <tilelab/error.hpp>
#include <tilelab/version.hpp>

#include "support/text.hpp"

namespace tilelab::cli {
namespace {

using internal::quote;

// CLI11 only sorts the words. The checks are made here, so that their messages read like tilelab's others.
void declare(CLI::App& app, const Flag& flag) {
  if (!flag.is_positional() && flag.value.empty()) {
    app.add_flag(flag.name)->description(flag.help)->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(flag.name)->description(flag.help)->type_name(flag.value);
  option->expected(1)->take_all()->allow_extra_args(flag.is_positional() && flag.repeatable);
}

void declare_common(CLI::App& app, bool& verbose) {
  app.allow_extras();
  app.add_flag("-v,--verbose", verbose, "Log each step to standard error");
}

template <typename Item>
std::vector<std::string> names_of(const std::vector<Item>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(item.name);
  return names;
}

std::string usage_hint(const Command& command) { return " See `tilelab " + command.name + " --help`."; }

void refuse_extras(const std::vector<std::string>& extras, const Command& command) {
  std::vector<std::string> flags = names_of(command.flags);
  std::erase_if(flags, [](const std::string& name) { return !name.starts_with('-'); });
  for (const std::string& word : extras) {
    if (word == "--") continue;
    if (!word.starts_with('-'))
      throw Error(command.name, quote(word) + " is one argument too many." + usage_hint(command));
    throw Error(command.name, internal::unknown("flag", word.substr(0, word.find('=')), flags));
  }
}

void check_values(const Flag& flag, const std::vector<std::string>& values, const Command& command) {
  if (values.empty() && flag.required) throw Error(command.name, flag.name + " is missing." + usage_hint(command));
  if (flag.value.empty() && !flag.is_positional()) return;
  if (values.size() > 1 && !flag.repeatable) throw Error(flag.name, "it is given more than once. Keep one.");
  const std::vector<std::string> names = names_of(command.flags);
  for (const std::string& value : values) {
    const bool is_next_flag = value.starts_with('-') && std::ranges::find(names, value) != names.end();
    if (value.empty() || is_next_flag) throw Error(flag.name, "its value is missing." + usage_hint(command));
  }
}

Arguments collect(const CLI::App& app, const Command& command) {
  refuse_extras(app.remaining(), command);
  Arguments arguments;
  for (const Flag& flag : command.flags) {
    const std::vector<std::string>& values = app.get_option(flag.name)->results();
    check_values(flag, values, command);
    if (!values.empty()) arguments.set(flag, values);
  }
  return arguments;
}

const Command& chosen_command(const CLI::App& app, const std::vector<Command>& commands) {
  const std::vector<std::string> names = names_of(commands);
  if (const std::vector<std::string> extras = app.remaining(); !extras.empty()) {
    const std::string& word = extras.front();
    if (!word.starts_with('-')) throw Error("", internal::unknown("command", word, names));
    throw Error("", quote(word) + " needs a command before it: " + internal::joined(names) + ". See `tilelab --help`.");
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command;
  }
  throw Error("", "name a command: " + internal::joined(names) + ". See `tilelab --help`.");
}

}  // namespace

Invocation parse(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  Invocation invocation;
  CLI::App app("Lowers tensor graphs to tiles of micro-ops, and runs them on a simulated NPU.", "tilelab");
  app.set_version_flag("--version", "tilelab " + std::string(version()), "Print the version and exit");
  app.require_subcommand(0, 1);
  declare_common(app, invocation.verbose);
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    for (const Flag& flag : command.flags) declare(subcommand, flag);
    declare_common(subcommand, invocation.verbose);
  }

  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.answer = app.help()};
  } catch (const CLI::CallForVersion& request) {
    return {.answer = std::string(request.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    throw Error("", internal::printable(error.what()) + ". See `tilelab --help`.");
  }
  invocation.command = &chosen_command(app, commands);
  invocation.arguments = collect(*app.get_subcommand(invocation.command->name), *invocation.command);
  return invocation;
}

}  // namespace tilelab::cli
