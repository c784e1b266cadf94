file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tilelab_add_folder(experiments ${sources})
file(GLOB assets CONFIGURE_DEPENDS src/html/assets/*)
tilelab_embed(tilelab_experiments page_assets ${assets})
