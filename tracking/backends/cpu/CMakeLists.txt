sagitta_library(sagitta_cpu
  SOURCES cpu_device.cpp pipeline_targets.cpp stage_profile.cpp track_sample.cpp
  PUBLIC sagitta_tracking)
sagitta_hot_sources(track_sample.cpp)

function(add_vector_target constant name)
  add_library(pipeline_${name} OBJECT vector_pipeline.cpp)
  target_link_libraries(pipeline_${name} PRIVATE sagitta_tracking OpenMP::OpenMP_CXX)
  target_compile_options(pipeline_${name} PRIVATE ${SAGITTA_HOT_OPTIONS} ${ARGN})
  target_compile_definitions(pipeline_${name} PRIVATE
    SAGITTA_HIGHWAY ${SAGITTA_LANE_DEFINITIONS} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES
    SAGITTA_TARGET=${constant} SAGITTA_TARGET_NAME="${name}")
  target_sources(sagitta_cpu PRIVATE $<TARGET_OBJECTS:pipeline_${name}>)
endfunction()

# The narrowest comes first: of two copies of an inline library function the linker keeps the first.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_vector_target(kSse4 sse4 -march=x86-64-v2)
  add_vector_target(kAvx2 avx2 -march=x86-64-v3)
  add_vector_target(kAvx512 avx512 -march=x86-64-v4)
else()
  add_vector_target(kNative native)
endif()
target_link_libraries(sagitta_cpu PRIVATE OpenMP::OpenMP_CXX)
