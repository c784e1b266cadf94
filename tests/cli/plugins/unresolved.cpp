#include <tilelab/plugin.hpp>

void defined_nowhere(tilelab::Registry& registry);

TILELAB_PLUGIN(defined_nowhere);
