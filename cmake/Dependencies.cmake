set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZeroMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(Hwloc REQUIRED IMPORTED_TARGET hwloc)

# Used as headers alone.
foreach(header hwy/highway.h toml++/toml.h CLI/CLI.hpp zmq.hpp)
  string(MAKE_C_IDENTIFIER ${header} name)
  find_path(FOLDER_OF_${name} ${header} REQUIRED)
  include_directories(SYSTEM ${FOLDER_OF_${name}})
endforeach()

# sagitta-gpu-check must run on a machine without these, so they are linked statically where they can be.
find_library(ZLIB_ARCHIVE NAMES libz.a z REQUIRED)
find_library(ZSTD_ARCHIVE NAMES libzstd.a zstd REQUIRED)
