// Operators in shared libraries.
#pragma once

#include <cstdint>
#include <filesystem>
#include <tilelab/registry.hpp>

namespace tilelab {

/// Goes up with every change to the public headers that breaks a compiled plugin.
inline constexpr std::int32_t plugin_interface_version = 5;

/// Adds the operators of the shared library at `path`, which is never searched for and never unloaded.
/// Throws `Error`, which names the file, and then leaves `registry` as it was.
void load_plugin(Registry& registry, const std::filesystem::path& path);

}  // namespace tilelab

/// Makes a shared library a plugin. Use the macro once, outside any namespace, with a `void function(Registry&)`.
#define TILELAB_PLUGIN(function)                                                                                      \
  extern "C" [[gnu::visibility("default")]] void tilelab_plugin_register(::tilelab::Registry& to) { (function)(to); } \
  extern "C" [[gnu::visibility("default")]] const std::int32_t tilelab_plugin_version =                               \
      ::tilelab::plugin_interface_version
