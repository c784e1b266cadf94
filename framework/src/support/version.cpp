// The release number, which the build supplies.
#include <tilelab/version.hpp>

namespace tilelab {

std::string_view version() { return TILELAB_VERSION; }

}  // namespace tilelab
