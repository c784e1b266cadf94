// Adds the place to an error as it passes outwards.
#pragma once

#include <filesystem>
#include <new>
#include <tilelab/error.hpp>

namespace tilelab::internal {

/// Runs `work`, and puts any `Error` from it under `key`.
template <typename Work>
auto under_key(std::string_view key, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.under(key);
  }
}

/// Runs `work`, and makes any `Error` from it name `file`.
template <typename Work>
auto in_file(const std::filesystem::path& file, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.in_file(file.string());
  }
}

/// Runs an operator's own code. The code may be a plugin's, so its exceptions become `Error`s.
template <typename Work>
auto in_operator(const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const InternalError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& thrown) {
    throw Error("", std::string("the operator threw an exception: ") + thrown.what());
  }
}

}  // namespace tilelab::internal
