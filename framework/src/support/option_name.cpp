// Holds the front end's spelling of options.
#include "support/option_name.hpp"

namespace tilelab::internal {
namespace {

std::string (*option_spelling)(std::string_view) = [](std::string_view name) { return "option " + std::string(name); };

}  // namespace

std::string option_name(std::string_view name) { return option_spelling(name); }

void spell_options(std::string (*spelling)(std::string_view name)) { option_spelling = spelling; }

}  // namespace tilelab::internal
