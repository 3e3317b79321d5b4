# Writes weft/v1/controller.methods.h, which has a constant for each method of weft.v1.Controller.
#
# The messages use Protobuf's lite runtime, so a program cannot list the methods by reflection.

function(weft_list_controller_methods)
  set(proto ${PROJECT_SOURCE_DIR}/proto/weft/v1/controller.proto)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto})
  file(READ ${proto} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "[ \t\n]+" " " text "${text}")

  # An agent relays these methods for any local user, so no other service may get into the list.
  string(REGEX MATCHALL " service [A-Za-z0-9_]+" services "${text}")
  if(NOT services STREQUAL " service Controller")
    message(FATAL_ERROR "${proto} must define the service Controller and no other")
  endif()

  string(REGEX MATCHALL " rpc [^;]*" methods "${text}")
  set(name "([A-Za-z0-9_]+)")
  foreach(method IN LISTS methods)
    if(NOT method MATCHES "^ rpc ${name}\\(${name}\\) returns \\((stream )?${name}\\)$")
      message(FATAL_ERROR "${proto}:${method}: a method must take one message, and return one message or a stream")
    endif()
    set(kind Unary)
    if(CMAKE_MATCH_3)
      set(kind Streaming)
    endif()
    list(APPEND messages ${CMAKE_MATCH_2} ${CMAKE_MATCH_4})
    string(APPEND constants "inline constexpr ${kind}<v1::${CMAKE_MATCH_2}, v1::${CMAKE_MATCH_4}> "
           "k${CMAKE_MATCH_1}{\"/weft.v1.Controller/${CMAKE_MATCH_1}\"};\n")
    string(APPEND ${kind}_paths "    k${CMAKE_MATCH_1}.path,\n")
  endforeach()
  list(REMOVE_DUPLICATES messages)
  foreach(message IN LISTS messages)
    string(APPEND declarations "class ${message};\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/controller.methods.h.in ${PROJECT_BINARY_DIR}/proto/weft/v1/controller.methods.h @ONLY)
endfunction()

weft_list_controller_methods()
