# What `cmake --install` installs, and the packages that CPack makes of it.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(shared_data ${CMAKE_INSTALL_DATADIR}/paceline)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME common)

# The tarball keeps libraries there. Unlike a RUNPATH, an RPATH also holds for what those need.
set_target_properties(paceline PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib/paceline"
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
target_link_options(paceline PRIVATE LINKER:--disable-new-dtags)

install(TARGETS paceline)
install(FILES ${packaging}/paceline.service DESTINATION lib/systemd/system)
install(FILES ${packaging}/server.properties ${packaging}/cluster.properties
  DESTINATION ${shared_data}/examples)
install(DIRECTORY monitoring DESTINATION ${shared_data} PATTERN *_test.yml EXCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# The steps that read the built program, or the machine that built it.
set(install_steps "
  set(program [[$<TARGET_FILE:paceline>]])
  set(python [[${Python3_EXECUTABLE}]])
  set(packaging [[${packaging}]])
  set(data_folder [[${CMAKE_INSTALL_DATADIR}]])
  set(raft_prefix [[${RAFT_INCLUDE_DIR}/..]])
  include([[${CMAKE_CURRENT_LIST_DIR}/install_steps.cmake]])")
install(CODE "${install_steps}\n install_manuals()\n install_licences()")
install(CODE "${install_steps}\n install_libraries()" COMPONENT tarball EXCLUDE_FROM_ALL)
install(FILES ${packaging}/server.properties DESTINATION /etc/paceline COMPONENT deb EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_contents.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Paceline authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kafka-compatible broker")
set(CPACK_PACKAGE_FILE_NAME paceline-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "One program that holds the broker, the controller, their console and the\ncommand-line tools.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS ${packaging}/debian/*)
include(CPack)
