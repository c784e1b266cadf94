# How every target of the project is declared, so that warnings and link rules stand once.

if(TILELAB_INSTALL)
  include(GNUInstallDirs)
endif()

function(tilelab_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  # A contracted multiply-add would make an element's bits depend on the host.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wno-sign-conversion -ffp-contract=off
    $<$<BOOL:${TILELAB_WERROR}>:-Werror>)
  # A parent project that chose no build type and no -O flag still wants a fast simulator.
  if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 raises these for a correct "text" + std::string, and inside fmt's parser.
    target_compile_options(${target} PRIVATE -Wno-restrict -Wno-stringop-overflow)
  endif()
endfunction()

# Parsing the standard library takes half of each compile. A unity build parses it once anyway.
function(tilelab_precompile target)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory>
      <optional> <set> <span> <variant> <vector> <fmt/core.h> ${ARGN})
  endif()
endfunction()

# Installs TARGET, whose FOLDER is BINDIR or LIBDIR. It finds the libraries from there, so the prefix can be moved.
function(tilelab_install target folder)
  if(TILELAB_INSTALL)
    file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_${folder}} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_libraries}")
    if(SKBUILD)
      set(links NAMELINK_SKIP)  # a wheel would hold each link as a second copy
      set(carried RUNTIME_DEPENDENCY_SET carried)
      # This older kind of search path also serves the carried libraries, which need each other.
      target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
    endif()
    install(TARGETS ${target} EXPORT tilelab ${carried} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} ${links}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# Makes the headers under FOLDER public headers of tilelab::NAME.
function(tilelab_public_headers name folder)
  target_include_directories(tilelab_${name} PUBLIC $<BUILD_INTERFACE:${folder}>)
  if(TILELAB_INSTALL)
    install(DIRECTORY ${folder}/ TYPE INCLUDE)
  endif()
endfunction()

# tilelab_add_folder(NAME SOURCE...) adds the sources, and this folder's include/ and src/, to tilelab::NAME.
function(tilelab_add_folder name)
  target_sources(tilelab_${name} PRIVATE ${ARGN})
  tilelab_public_headers(${name} ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_include_directories(tilelab_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  target_include_directories(tilelab_${name}_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/src)
endfunction()

# tilelab_library(NAME SOURCE...) makes tilelab::NAME from this folder, with its public headers under include/.
# The libraries are shared, so that the command and its plugins use one copy of them.
function(tilelab_library name)
  set(target tilelab_${name})
  add_library(${target} SHARED)
  add_library(tilelab::${name} ALIAS ${target})
  tilelab_configure_target(${target})
  tilelab_precompile(${target})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
  # Calls within a library then need no lookup by the loader.
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  tilelab_install(${target} LIBDIR)

  # The headers under src/ are never installed. Only a target that links NAME_internal can include them.
  add_library(${target}_internal INTERFACE)
  target_link_libraries(${target}_internal INTERFACE ${target})
  tilelab_add_folder(${name} ${ARGN})
endfunction()

# tilelab_embed(TARGET FUNCTION FILE...) compiles text files into TARGET.
# tilelab::internal::FUNCTION() then returns each file's name and content.
function(tilelab_embed target function)
  set(entries "")
  foreach(path IN LISTS ARGN)
    get_filename_component(name ${path} NAME)
    file(READ ${path} content)
    string(APPEND entries "      {\"${name}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${function}.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()
