# Nothing here is built by default: the target `tests` builds it all, with the programs.
add_custom_target(tests DEPENDS weft weft-admin weftctld weftd weft-shepherd weft-pmix)

add_subdirectory(fuzz)

find_package(GTest CONFIG QUIET)
find_package(benchmark CONFIG QUIET)
find_library(WEFT_RAPIDCHECK rapidcheck)
if(NOT GTest_FOUND OR NOT benchmark_FOUND OR NOT WEFT_RAPIDCHECK)
  add_test(NAME needs-the-packages-of-dev-test COMMAND false)
  return()
endif()

add_library(test_support STATIC EXCLUDE_FROM_ALL unit/support/test_cluster.cc)
target_link_libraries(test_support PUBLIC weft_cli)
target_compile_options(test_support PRIVATE -O0)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*_test.cc)
add_executable(unit_tests EXCLUDE_FROM_ALL ${sources})
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The tests' own code is not worth the optimiser's time.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <absl/container/btree_set.h> <absl/container/flat_hash_map.h>
                          <absl/status/statusor.h>)
target_link_libraries(unit_tests PRIVATE test_support weft_store weft_node weft_exec weft_link weft_pmi PkgConfig::HWLOC GTest::gmock_main
                                         ${WEFT_RAPIDCHECK} grpc_shared)
add_dependencies(tests unit_tests)
include(GoogleTest)
gtest_discover_tests(unit_tests TEST_PREFIX unit/ DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(priority_bench EXCLUDE_FROM_ALL bench/priority.cc)
set_target_properties(priority_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(priority_bench PRIVATE test_support benchmark::benchmark grpc_shared)
add_dependencies(tests priority_bench)

# Each transcript runs on a cluster of its own.
add_test(NAME transcript-users COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conformance/run --add-users)
set_tests_properties(transcript-users PROPERTIES FIXTURES_SETUP users SKIP_RETURN_CODE 77)
foreach(suite conformance e2e)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${suite}/cases)
  file(GLOB_RECURSE cases CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.t)
  foreach(case IN LISTS cases)
    add_test(NAME ${suite}/${case}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conformance/run --cluster $<TARGET_FILE:weft> --cases ${folder} -k ^${case}$)
    set_tests_properties(${suite}/${case} PROPERTIES FIXTURES_REQUIRED users SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
