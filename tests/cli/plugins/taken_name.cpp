// A plugin that registers a new name, then a built-in operator's.
#include <tilelab/plugin.hpp>

static void register_two(tilelab::Registry& registry) {
  for (const char* name : {"fresh", "pad"}) {
    registry.add({.name = name, .bind = [](const tilelab::Call&) { return tilelab::Operation(); }});
  }
}

TILELAB_PLUGIN(register_two);
