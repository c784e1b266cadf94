file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tilelab_add_folder(experiments ${sources})
file(GLOB assets CONFIGURE_DEPENDS src/project/assets/*.in)
tilelab_embed(tilelab_experiments project_assets ${assets})
