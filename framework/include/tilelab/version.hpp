// The library's release.
#pragma once

#include <string_view>

namespace tilelab {

/// The release of the library in use, such as "0.1.0".
std::string_view version();

}  // namespace tilelab
