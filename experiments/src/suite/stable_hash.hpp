// A hash that is the same in every build, for seeds and fingerprints.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilelab::internal {

/// FNV-1a, since `std::hash` may differ between builds.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return hash;
}

}  // namespace tilelab::internal
