set(least_GNU 16)
set(least_Clang 22)  # for the sanitizers, with GCC's standard library
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${least_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "Sagitta needs GCC ${least_GNU} or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} "
    "${CMAKE_CXX_COMPILER_VERSION}. Put a newer one on the PATH or name it in CXX, and remove ${PROJECT_BINARY_DIR}.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CUDA_STANDARD 20)  # the newest that nvcc has
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and the scan's flags would defeat ccache and clang-tidy
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_program(CCACHE ccache)
if(CCACHE)
  foreach(language CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER ${CCACHE} CACHE STRING "What runs the compiler")
  endforeach()
endif()
# The same objects make the program, the shared library and the Python module. Hidden symbols keep calls direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Only a few hot loops gain from -O3, and they ask for it.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Contraction is off so that every device rounds alike; tracking/simd/lanes.hpp fuses by rule.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off;-fno-math-errno>")
# Level 2 also looks into included files, as those of a group are.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wunused-const-variable=2>)
add_link_options(LINKER:--as-needed)
set(SAGITTA_HOT_OPTIONS -O3)
if(SAGITTA_SANITIZE)
  set(SAGITTA_HOT_OPTIONS -O1)
  set(SAGITTA_LANE_DEFINITIONS SAGITTA_SANITIZE HWY_IS_DEBUG_BUILD=0)  # its assertions need its library
  add_compile_options(-fsanitize=${SAGITTA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=${SAGITTA_SANITIZE})
endif()

if(SAGITTA_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(SAGITTA_CUDA AND CMAKE_CUDA_COMPILER)
  # Code for A100 and H100, which runs on their families too, and PTX for the driver to compile for any other card.
  set(CMAKE_CUDA_ARCHITECTURES "75-virtual;80-real;90-real" CACHE STRING "GPU architectures")
  enable_language(CUDA)
  # nvcc's host compiler is an older GCC, whose libraries must not be found before those of the C++ compiler.
  list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
  find_package(CUDAToolkit REQUIRED)
  set(SAGITTA_HAS_CUDA ON)
endif()

# A static library whose headers are included by their path from the repository's root.
function(sagitta_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

function(sagitta_hot_sources)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS ${SAGITTA_HOT_OPTIONS})
endfunction()

# Most of these targets' compile time goes into the headers of libraries, so their files are compiled in groups.
function(sagitta_compile_in_groups)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON)
endfunction()
