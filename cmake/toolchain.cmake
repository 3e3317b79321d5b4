# Compiler and linker settings for every target.

find_program(WEFT_CCACHE ccache)
if(WEFT_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${WEFT_CCACHE})
endif()

option(WEFT_PORTABLE "Build the release, which needs only glibc 2.28; see cmake/portable" OFF)

find_program(WEFT_MOLD mold)
if(WEFT_MOLD AND NOT WEFT_PORTABLE)
  add_link_options(-fuse-ld=mold)
endif()

# The presets set this. A packager's compiler may warn of more than ours, which must not stop their build.
option(WEFT_WERROR "Treat warnings as errors" OFF)
# Designated initialisers leave out the fields that keep their defaults.
add_compile_options(-Wall -Wextra $<$<BOOL:${WEFT_WERROR}>:-Werror> -Wno-missing-field-initializers)
# GCC takes the files of a unity build for headers, whose types must not use unnamed namespaces.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# -O2 implies these options and -O1 does not, for which later GCCs refuse to share a precompiled header between the two.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options($<$<VERSION_GREATER:$<CXX_COMPILER_VERSION>,12.3>:-mvzeroupper>
                      $<$<VERSION_GREATER:$<CXX_COMPILER_VERSION>,13>:-munroll-only-small-loops>)
endif()
add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong)
add_link_options(-Wl,--gc-sections -Wl,-z,relro,-z,now)

option(WEFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

option(WEFT_FUZZ "Build the fuzz targets with libFuzzer, which needs Clang" OFF)
if(WEFT_FUZZ)
  # libstdc++ 12 uses a function of its own that it has deprecated.
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-deprecated-declarations)
endif()
