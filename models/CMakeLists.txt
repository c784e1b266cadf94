file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tilelab_add_folder(experiments ${sources})
