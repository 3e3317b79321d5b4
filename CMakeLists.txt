cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/controller_methods.cmake)

add_subdirectory(proto)
add_subdirectory(src)
add_subdirectory(daemon)
add_subdirectory(cli)
add_subdirectory(pam)

include(cmake/package.cmake)

if(NOT WEFT_PORTABLE)
  enable_testing()
  add_subdirectory(tests)
endif()
