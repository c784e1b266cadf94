// A plugin that registers one name twice.
#include <tilelab/plugin.hpp>

static void register_two(tilelab::Registry& registry) {
  for (const char* name : {"fresh", "fresh"}) {
    registry.add({.name = name, .bind = [](const tilelab::Call&) { return tilelab::Operation(); }});
  }
}

TILELAB_PLUGIN(register_two);
