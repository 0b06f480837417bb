# Runs while installing. install.cmake sets the variables that these read.
cmake_policy(VERSION 3.25)
cmake_path(ABSOLUTE_PATH data_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE data)

# Straight to their places, or `sudo cmake --install` would leave root's files in the build folder.
macro(install_manual kind path)
  cmake_path(ABSOLUTE_PATH data OUTPUT_VARIABLE target)
  cmake_path(APPEND target ${path})
  cmake_path(GET target PARENT_PATH folder)
  message(STATUS "Generating: $ENV{DESTDIR}${target}")
  file(INSTALL DESTINATION ${folder} TYPE DIRECTORY FILES "" MESSAGE_NEVER)
  execute_process(COMMAND ${python} -B -m manuals ${program} ${kind} "$ENV{DESTDIR}${target}"
    WORKING_DIRECTORY ${packaging} COMMAND_ERROR_IS_FATAL ANY)
  file(CHMOD "$ENV{DESTDIR}${target}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${target})
endmacro()

macro(install_manuals)
  install_manual(man man/man1/paceline.1.gz)
  install_manual(bash bash-completion/completions/paceline)
  # Debian's zsh looks in a different folder for what its packages bring.
  if(data MATCHES "/usr/share$")
    install_manual(zsh zsh/vendor-completions/_paceline)
  else()
    install_manual(zsh zsh/site-functions/_paceline)
  endif()
endmacro()

# Not under doc/, which small images leave out.
macro(install_licence name source)
  file(REAL_PATH ${source} real_source)
  file(INSTALL ${real_source} DESTINATION ${data}/paceline/licenses RENAME ${name})
endmacro()

macro(install_licences)
  install_licence(README ${packaging}/licenses.txt)
  file(STRINGS ${packaging}/licenses.txt rows REGEX "^  ")
  foreach(row ${rows})
    string(REGEX MATCH "^ +([^ ]+) +([^ ]+)" row "${row}")
    set(name ${CMAKE_MATCH_1})
    file(GLOB found /usr/share/doc/${CMAKE_MATCH_2}/copyright)
    if(name STREQUAL "cowsql-raft")
      file(GLOB found ${raft_prefix}/share/doc/libraft-dev/copyright)
    endif()
    if(NOT found)
      message(WARNING "The licence of ${name} is not where Debian keeps it. Add it before you "
                      "pass this build on.")
      continue()
    endif()
    list(GET found -1 copyright)
    install_licence(${name} ${copyright})
    # Debian's files only point at the best-known licences.
    file(READ ${copyright} text)
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" cited "${text}")
    list(APPEND common_texts ${cited})
  endforeach()
  list(APPEND common_texts /usr/share/common-licenses/GPL-3)  # The LGPL-3 only amends it.
  list(REMOVE_DUPLICATES common_texts)
  foreach(text ${common_texts})
    cmake_path(GET text FILENAME name)
    if(EXISTS ${text})
      install_licence(${name} ${text})
    endif()
  endforeach()
endmacro()

# All but the C and C++ runtimes, and OpenSSL, whose fixes and certificates must be the system's.
macro(install_libraries)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|gcc_s|stdc\\+\\+|ssl|crypto)\\.so")
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} library)
    file(INSTALL ${library} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/paceline RENAME ${name})
  endforeach()
endmacro()
