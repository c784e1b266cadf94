// Reads the text that follows a flag. Each function throws `Error` with an example of what would work.
#pragma once

#include <tilelab/sweep.hpp>

namespace tilelab::cli {

int parse_count(std::string_view text, int low, int high);
/// A finite number of 0 or more.
double parse_amount(std::string_view text);
std::vector<int64_t> parse_tile(std::string_view text);
Shard parse_shard(std::string_view text);
ElementName parse_element(const std::string& text);

/// These functions read NAME=VALUE, and refuse a name that the map already has.
void add_symbol(Bindings& symbols, const std::string& text);
void add_sizes(std::map<std::string, std::vector<int64_t>>& sizes, const std::string& text);
void add_named_file(std::map<std::string, std::filesystem::path>& files, const std::string& text);

}  // namespace tilelab::cli
