// Host memory for tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tilelab::internal {

/// Memory that is zeroed and aligned to 64 bytes, with every page already faulted in. Throws `Error` if the host has
/// too little.
std::shared_ptr<std::byte> allocate_zeroed(std::int64_t bytes);

}  // namespace tilelab::internal
