// A plugin that needs a symbol which no library defines.
#include <tilelab/plugin.hpp>

void defined_nowhere(tilelab::Registry& registry);

TILELAB_PLUGIN(defined_nowhere);
