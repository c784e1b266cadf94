# What is installed beside the targets, and the packages.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tilelab)
# No public header includes a third party's, so the exported targets are the whole package.
install(EXPORT tilelab NAMESPACE tilelab:: FILE tilelab-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tilelab-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/tilelab-config.cmake ${PROJECT_BINARY_DIR}/tilelab-config-version.cmake DESTINATION ${package_dir})

set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/tilelab)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/tilelab)
install(FILES README.md DESTINATION ${doc_dir})
# The manual links to configs/ and examples/ beside it.
install(DIRECTORY configs docs examples DESTINATION ${doc_dir} REGEX "/examples/(CMakeLists.txt|plugin/build)$" EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The tilelab developers")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_SOURCE_IGNORE_FILES /build/ /\\.git)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
