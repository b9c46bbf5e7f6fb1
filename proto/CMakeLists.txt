set(generated ${CMAKE_CURRENT_BINARY_DIR}/chakra_et.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/chakra_et.pb.h)
add_custom_command(
    OUTPUT ${generated}
    COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR} -I${CMAKE_CURRENT_SOURCE_DIR} chakra_et.proto
    DEPENDS chakra_et.proto
    VERBATIM)
add_custom_target(tracemend_proto_sources DEPENDS ${generated})

add_library(tracemend_proto STATIC ${generated})
add_dependencies(tracemend_proto tracemend_proto_sources)
target_include_directories(tracemend_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tracemend_proto PUBLIC protobuf::libprotobuf)
target_compile_options(tracemend_proto PRIVATE -w)
