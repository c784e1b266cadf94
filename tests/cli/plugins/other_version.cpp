// As a plugin for a later release would, it needs a symbol that this one lacks.
extern "C" const int tilelab_plugin_version = 9999;
extern int added_in_a_later_release;
extern "C" void tilelab_plugin_register() { ++added_in_a_later_release; }
