find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these falsely inside std::string and std::optional once it has inlined them.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
else()
  # libstdc++ 12's std::stable_sort calls a function that it also deprecates.
  add_compile_options(-Wno-deprecated-declarations)
endif()

# Headers take most of the time, so compiling a folder's files together is four times as fast. A name
# in an anonymous namespace must therefore be unique within its folder.
option(CMAKE_UNITY_BUILD "Compile each target's sources together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
