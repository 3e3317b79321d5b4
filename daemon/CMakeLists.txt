weft_program(weftctld controller weft_failover weft_exec spdlog::spdlog CLI11::CLI11 grpc_shared)
weft_program(weftd agent weft_exec weft_link weft_node weft_codec weft_tls spdlog::spdlog CLI11::CLI11 PkgConfig::HWLOC grpc_shared)
# Static, which makes it cheap to fork. It takes nothing of gRPC from the archives.
weft_program(weft-shepherd shepherd weft_exec weft_node weft_codec weft_link grpc_static)
if(NOT WEFT_SANITIZE)
  target_link_options(weft-shepherd PRIVATE -static-pie)
endif()
weft_program(weft-pmix pmix weft_link weft_pmi PkgConfig::PMIX grpc_static)

install(TARGETS weftctld weftd weft-shepherd weft-pmix)
foreach(unit weftctld weftd weft-jobs weft-web)
  weft_install_filled(../config/systemd/${unit}.service lib/systemd/system)
endforeach()
