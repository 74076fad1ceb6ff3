find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZeroMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(Hwloc REQUIRED IMPORTED_TARGET hwloc)
set(header_libraries hwy/highway.h toml++/toml.h zmq.hpp)

if(SAGITTA_PROGRAM)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  find_package(nlohmann_json REQUIRED)
  list(APPEND header_libraries CLI/CLI.hpp)
endif()

foreach(header ${header_libraries})
  string(MAKE_C_IDENTIFIER ${header} name)
  find_path(FOLDER_OF_${name} ${header} REQUIRED)
  include_directories(SYSTEM ${FOLDER_OF_${name}})
endforeach()

# sagitta-gpu-check must run on a machine without these, so programs link them statically where they can.
# The archives are not fit for a shared library.
find_library(ZLIB_ARCHIVE NAMES libz.a z REQUIRED)
find_library(ZSTD_ARCHIVE NAMES libzstd.a zstd REQUIRED)
find_library(ZLIB_SHARED z REQUIRED)
find_library(ZSTD_SHARED zstd REQUIRED)
set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
set(SAGITTA_DECOMPRESSORS
  "$<IF:${is_program},${ZLIB_ARCHIVE},${ZLIB_SHARED}>" "$<IF:${is_program},${ZSTD_ARCHIVE},${ZSTD_SHARED}>")
