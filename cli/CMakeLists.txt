set(commands sacct sacctmgr salloc sbatch scancel scontrol sinfo sprio squeue sreport srun sshare sstat)
list(JOIN commands , command_list)

file(GLOB common CONFIGURE_DEPENDS accounts/*.cc common/*.cc run/*.cc)
add_library(weft_cli STATIC ${common})
target_include_directories(weft_cli PUBLIC ${PROJECT_SOURCE_DIR})
target_precompile_headers(weft_cli REUSE_FROM weft_precompiled)
target_link_libraries(weft_cli PUBLIC weft_codec weft_link weft_node weft_pmi weft_rpc)
set_source_files_properties(main.cc common/options.cc PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
set_source_files_properties(admin/local_cluster.cc PROPERTIES COMPILE_DEFINITIONS WEFT_COMMANDS="${command_list}")

weft_program(weft . weft_cli grpc_static)
weft_program(weft-admin admin weft_cli weft_exec CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::HWLOC grpc_shared)

file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(command IN LISTS commands)
  file(CREATE_LINK weft ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} SYMBOLIC)
endforeach()
