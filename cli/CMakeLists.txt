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
set_source_files_properties(admin/local_cluster.cc PROPERTIES COMPILE_DEFINITIONS WEFT_COMMANDS="${command_list}")

weft_program(weft . weft_cli grpc_static)
weft_program(weft-admin admin weft_cli weft_exec weft_store weft_tls CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::HWLOC grpc_shared)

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
