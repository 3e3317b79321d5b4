# The module is loaded into sshd, so it links none of Weft's libraries, keeps its C++ runtime to
# itself, and is never sanitized.
find_path(WEFT_PAM_HEADERS security/pam_modules.h REQUIRED)
find_library(WEFT_PAM pam REQUIRED)
add_library(pam_weft MODULE pam_weft.cc adoption.cc options.cc ../src/exec/login_record.cc)
set_target_properties(pam_weft PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON SKIP_BUILD_RPATH ON)
target_include_directories(pam_weft PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(pam_weft SYSTEM PRIVATE ${WEFT_PAM_HEADERS})
target_compile_options(pam_weft PRIVATE -fno-sanitize=all)
target_link_options(pam_weft PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
target_link_libraries(pam_weft PRIVATE ${WEFT_PAM})
weft_optimise_lightly(pam_weft)
install(TARGETS pam_weft DESTINATION lib/weft)
