cmake_minimum_required(VERSION 3.25)
project(Sagitta VERSION 0.1.0 LANGUAGES C CXX)

option(SAGITTA_CUDA "Build the GPU path when nvcc is found" ON)
option(SAGITTA_TESTS "Build the test suites, which need GoogleTest, RapidCheck and Boost.Context" OFF)
set(SAGITTA_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Compilers.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(worker)
add_subdirectory(master)
add_subdirectory(client)
add_subdirectory(analysis)
add_subdirectory(cli)
enable_testing()
add_subdirectory(tests)
