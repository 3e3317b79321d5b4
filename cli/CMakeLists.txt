set(commands sacct sacctmgr salloc sbatch scancel scontrol seff sinfo sprio squeue sreport srun sshare sstat)
list(JOIN commands , command_list)

# What reads and writes text, and needs no gRPC.
set(text common/batch_script.cc common/console.cc common/table.cc)
add_library(weft_cli_text STATIC ${text})
target_include_directories(weft_cli_text PUBLIC ${PROJECT_SOURCE_DIR})
target_precompile_headers(weft_cli_text REUSE_FROM weft_precompiled)
target_link_libraries(weft_cli_text PUBLIC weft_os)

file(GLOB common CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} accounts/*.cc common/*.cc run/*.cc)
list(REMOVE_ITEM common ${text})
add_library(weft_cli STATIC ${common})
target_include_directories(weft_cli PUBLIC ${PROJECT_SOURCE_DIR})
target_precompile_headers(weft_cli REUSE_FROM weft_precompiled)
target_link_libraries(weft_cli PUBLIC weft_cli_text weft_codec weft_link weft_node weft_pmi weft_rpc)
set_source_files_properties(main.cc common/options.cc PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
set_source_files_properties(admin/local_cluster.cc common/help.cc PROPERTIES COMPILE_DEFINITIONS WEFT_COMMANDS="${command_list}")

weft_program(weft . weft_cli nlohmann_json::nlohmann_json grpc_static)
# main.cc reports a thread that could not be started, which gRPC would pass over in silence.
target_link_options(weft PRIVATE -Wl,--wrap=pthread_create)
weft_program(weft-admin admin weft_cli weft_exec weft_sim weft_store weft_tls nlohmann_json::nlohmann_json PkgConfig::HTTPLIB
             PkgConfig::HWLOC ZLIB::ZLIB grpc_shared)

file(GLOB files CONFIGURE_DEPENDS web/assets/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file IN LISTS files)
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  string(APPEND assets "  if (name == \"${name}\") return R\"asset(${text})asset\";\n")
endforeach()
configure_file(web/assets.cc.in assets.cc @ONLY)
file(GLOB files CONFIGURE_DEPENDS sim/*.cc web/*.cc)
target_sources(weft-admin PRIVATE ${files} ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)

file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(command IN LISTS commands)
  file(CREATE_LINK weft ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} SYMBOLIC)
endforeach()

# Slurm's names stay out of bin, so that Weft can be installed beside it.
install(TARGETS weft weft-admin)
foreach(command IN LISTS commands)
  file(CREATE_LINK ../../../bin/weft ${CMAKE_CURRENT_BINARY_DIR}/${command}.link SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${command}.link DESTINATION lib/weft/bin RENAME ${command})
endforeach()

# The manual pages and completions are what the commands say of their own options.
set(generated ${PROJECT_BINARY_DIR}/share)
add_custom_command(
  OUTPUT ${generated}/compatibility.md
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/describe-commands ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${generated}
  DEPENDS describe-commands weft weft-admin weftctld weftd
  COMMENT "Writing the manual pages and completions"
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${generated}/compatibility.md)
install(DIRECTORY ${generated}/man ${generated}/bash-completion ${generated}/zsh DESTINATION share)
install(DIRECTORY ${generated}/slurm/ DESTINATION lib/weft/share)
weft_install_filled(profile.sh lib/weft)
