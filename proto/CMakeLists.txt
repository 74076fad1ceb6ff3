foreach(name sagitta cluster)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb)
  add_custom_command(
    OUTPUT ${generated}.cc ${generated}.h
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${PROJECT_BINARY_DIR} proto/${name}.proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS sagitta.proto cluster.proto)
  list(APPEND sources ${generated}.cc)
endforeach()

sagitta_library(sagitta_proto SOURCES ${sources} PUBLIC protobuf::libprotobuf-lite)
target_include_directories(sagitta_proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_compile_options(sagitta_proto PRIVATE -w)
