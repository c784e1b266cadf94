// A library without a plugin's entry points.
extern "C" int unrelated() { return 0; }
