// Loads and stores at any address.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>

namespace tilelab::internal {

static_assert(std::endian::native == std::endian::little, "elements are stored in the host's byte order");

template <typename Value>
Value load_unaligned(const std::byte* address) {
  Value value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <typename Value>
void store_unaligned(std::byte* address, Value value) {
  std::memcpy(address, &value, sizeof value);
}

}  // namespace tilelab::internal
