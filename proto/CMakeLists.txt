# weft_messages needs only Protobuf; weft_services adds the gRPC stubs.

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} weft/*/*.proto etcd/*.proto)
set(messages "")
set(services "")
foreach(proto IN LISTS protos)
  string(REPLACE ".proto" "" stem ${CMAKE_CURRENT_BINARY_DIR}/${proto})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(options --cpp_out=${CMAKE_CURRENT_BINARY_DIR})
  list(APPEND messages ${stem}.pb.cc)
  file(STRINGS ${proto} has_service REGEX "^service ")
  if(has_service)
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND options --grpc_out=${CMAKE_CURRENT_BINARY_DIR} --plugin=protoc-gen-grpc=${WEFT_GRPC_PLUGIN})
    list(APPEND services ${stem}.grpc.pb.cc)
  endif()
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND ${WEFT_PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} ${options} ${proto}
    DEPENDS ${proto}
    COMMENT "Generating code from ${proto}"
    VERBATIM)
endforeach()

add_library(weft_messages STATIC ${messages})
target_include_directories(weft_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
add_library(weft_services STATIC ${services})
target_link_libraries(weft_services PUBLIC weft_messages)
weft_use_precompiled(weft_services TRUE)
weft_optimise_lightly(weft_messages weft_services)
