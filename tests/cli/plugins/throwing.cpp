// A plugin whose registration throws.
#include <tilelab/plugin.hpp>

static void give_up(tilelab::Registry&) { throw std::runtime_error("no table of constants"); }

TILELAB_PLUGIN(give_up);
