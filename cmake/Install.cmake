# What `cmake --install` installs, and the Debian package that `cpack` makes of it. Nothing in it
# names the prefix, so it may be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS frieze_library EXPORT Frieze LIBRARY FILE_SET HEADERS)
if(TARGET frieze_cli)
  install(TARGETS frieze_cli)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/frieze RENAME copyright)

if(FRIEZE_PRIVATE_LIBRARIES)
  install(DIRECTORY $<TARGET_FILE_DIR:frieze_library>/frieze TYPE LIB)
endif()
# The notices of the libraries that are copied or linked in, where Debian keeps them.
foreach(library absl protobuf re2 snappy)
  install(FILES /usr/share/doc/lib${library}-dev/copyright OPTIONAL
          DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/frieze RENAME copyright.${library})
endforeach()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Frieze)
install(EXPORT Frieze NAMESPACE Frieze:: DESTINATION ${config_folder} FILE FriezeTargets.cmake)
write_basic_package_version_file(FriezeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/FriezeConfig.cmake ${PROJECT_BINARY_DIR}/FriezeConfigVersion.cmake
        DESTINATION ${config_folder})

file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/frieze.pc.in frieze.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/frieze.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME frieze)
  set(CPACK_PACKAGE_CONTACT "The Frieze maintainers")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The frieze program, the library, and its C++ and C headers.")
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
