# Every example is built and run as a test.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  tilelab_configure_target(example_${name})
  target_link_libraries(example_${name} PRIVATE tilelab::experiments)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

# A project of its own, which `./dev package-test` also builds against an installed tilelab.
add_subdirectory(plugin)
tilelab_configure_target(roll)
tilelab_configure_target(roll_test)
