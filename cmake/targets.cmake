# Library headers that nearly every file reads, without gRPC's and with them. No file may count on
# them: the preset `debug` goes without.
set(common_headers
    <algorithm> <array> <chrono> <deque> <functional> <map> <memory> <numeric> <optional> <set> <span> <string>
    <vector> <absl/container/btree_map.h> <absl/container/btree_set.h> <absl/container/flat_hash_map.h>
    <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h> <absl/functional/function_ref.h>
    <absl/status/statusor.h> <absl/strings/ascii.h> <absl/strings/match.h> <absl/strings/str_cat.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h> <absl/time/time.h>)
file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(weft_precompiled OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
target_precompile_headers(weft_precompiled PRIVATE ${common_headers})
add_library(weft_precompiled_grpc OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
target_precompile_headers(weft_precompiled_grpc PRIVATE ${common_headers} <grpcpp/grpcpp.h> <google/protobuf/repeated_field.h>)

function(weft_use_precompiled target with_grpc)
  if(with_grpc)
    target_precompile_headers(${target} REUSE_FROM weft_precompiled_grpc)
  else()
    target_precompile_headers(${target} REUSE_FROM weft_precompiled)
  endif()
endfunction()

# weft_optimise_lightly(TARGET...) is for code that no benchmark spends its time in.
function(weft_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

# weft_sources(TARGET FOLDER...) adds the .cc files in and beneath the folders, but for a main.cc.
#
# In a unity build, the files of one call are compiled as one. Their names must then differ even in
# unnamed namespaces.
function(weft_sources target)
  set(patterns ${ARGN})
  list(TRANSFORM patterns APPEND /*.cc)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  list(FILTER files EXCLUDE REGEX /main\\.cc$)
  target_sources(${target} PRIVATE ${files})
  string(MAKE_C_IDENTIFIER ${ARGV1} group)
  set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# weft_library(FOLDER [PURE|GRPC] [USES FOLDER...]) makes the library weft_FOLDER from src/FOLDER.
#
# The build fails if its files include a folder that USES does not name, or, in a PURE library, any
# header but the C++ library's and Abseil's.
function(weft_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PURE;GRPC" "" USES)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${name}/*.cc ${name}/*.h)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${name}.layers)
  set(check ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" "-DFOLDERS=${name};${arg_USES}" -DPURE=${arg_PURE} -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${files} ${check}
    COMMENT "Checking the includes of ${name}"
    VERBATIM)
  add_library(weft_${name} STATIC ${stamp})
  weft_sources(weft_${name} ${name})
  target_include_directories(weft_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  weft_use_precompiled(weft_${name} ${arg_GRPC})
  list(TRANSFORM arg_USES PREPEND weft_)
  target_link_libraries(weft_${name} PUBLIC ${arg_USES})
endfunction()

# weft_program_library(NAME [GRPC] LIBRARY...) makes a library for code outside src. weft_sources fills it.
function(weft_program_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg GRPC "" "")
  add_library(${name} STATIC)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  weft_use_precompiled(${name} ${arg_GRPC})
  target_link_libraries(${name} PUBLIC ${arg_UNPARSED_ARGUMENTS})
endfunction()

# weft_program(NAME MAIN LIBRARY...) makes bin/NAME.
function(weft_program name main)
  add_executable(${name} ${main})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  weft_use_precompiled(${name} TRUE)
  weft_optimise_lightly(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# weft_install_filled(FILE DESTINATION) installs FILE with @CMAKE_INSTALL_PREFIX@ filled in. That is
# done as it is installed, since the package has another prefix than the build.
function(weft_install_filled file destination)
  cmake_path(GET file FILENAME name)
  set(filled ${CMAKE_CURRENT_BINARY_DIR}/${name})
  install(CODE "configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${file}\" \"${filled}\" @ONLY)")
  install(FILES ${filled} DESTINATION ${destination})
endfunction()
