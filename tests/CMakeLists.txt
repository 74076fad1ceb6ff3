sagitta_library(sagitta_samples
  SOURCES benchmark/plain_transform.cpp support/module_detectors.cpp support/network.cpp support/process.cpp support/samples.cpp
  PUBLIC sagitta_cpu sagitta_simulation sagitta_validation)

if(SAGITTA_HAS_CUDA)
  add_executable(sagitta-gpu-check gpu_check/main.cpp gpu_check/plain_gpu_transform.cu)
  target_compile_options(sagitta-gpu-check PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  target_link_libraries(sagitta-gpu-check PRIVATE sagitta_samples sagitta_gpus CUDA::cudart_static)
  # It is carried to machines that have a driver and nothing else.
  target_sources(sagitta-gpu-check PRIVATE gpu_check/static_fmt.cpp)
  set_source_files_properties(gpu_check/static_fmt.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fkeep-inline-functions")
  target_link_options(sagitta-gpu-check PRIVATE -static-libstdc++ -static-libgcc)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgomp.a OUTPUT_VARIABLE gomp OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(EXISTS ${gomp})
    target_link_libraries(sagitta-gpu-check PRIVATE sagitta_cpu sagitta_gpus ${gomp})
  endif()
endif()

add_executable(sagitta-benchmark
  benchmark/cluster.cpp benchmark/links.cpp benchmark/main.cpp benchmark/modules.cpp benchmark/reconstruction.cpp benchmark/service.cpp
  benchmark/steps.cpp benchmark/trigger.cpp)
target_link_libraries(sagitta-benchmark PRIVATE
  sagitta_samples sagitta_interface sagitta_master sagitta_mpi nlohmann_json::nlohmann_json spdlog::spdlog)
add_dependencies(sagitta-benchmark sagitta)
set_source_files_properties(benchmark/plain_transform.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
sagitta_compile_in_groups(sagitta-benchmark)

if(NOT SAGITTA_TESTS)
  return()
endif()
find_package(GTest REQUIRED)
find_package(Boost REQUIRED COMPONENTS context)
find_library(RAPIDCHECK rapidcheck REQUIRED)

sagitta_library(sagitta_emulated_gpus
  SOURCES emulator/emulated_kernels.cpp emulator/emulated_plain_transform.cpp emulator/emulator.cpp
    ../tracking/backends/cuda/cuda_device.cpp ../tracking/backends/cuda/batch_slot.cpp
  PUBLIC sagitta_tracking
  PRIVATE Boost::context OpenMP::OpenMP_CXX)
target_compile_definitions(sagitta_emulated_gpus PRIVATE ${SAGITTA_LANE_DEFINITIONS})
target_include_directories(sagitta_emulated_gpus BEFORE PRIVATE emulator)

add_executable(sagitta-emulated ../cli/main.cpp)
target_link_libraries(sagitta-emulated PRIVATE sagitta_cli sagitta_emulated_gpus)
add_executable(sagitta-gpu-check-emulated gpu_check/main.cpp)
target_link_libraries(sagitta-gpu-check-emulated PRIVATE sagitta_samples sagitta_emulated_gpus)

add_executable(sagitta-unit-tests
  calibration/infer_test.cpp
  client/feeder_test.cpp
  common/event_batch_test.cpp common/shared_memory_test.cpp
  library/event_loop_test.cpp
  io/detector_file_test.cpp io/field_map_test.cpp io/hits_file_test.cpp io/module_file_test.cpp io/user_files_test.cpp
  master/coordinator_test.cpp master/device_time_test.cpp master/endpoints_test.cpp
  master/listener_test.cpp master/local_users_test.cpp master/scheduler_test.cpp
  tracking/backends/devices_test.cpp tracking/backends/gpus_test.cpp
  tracking/pipeline/displaced_test.cpp tracking/pipeline/finding_test.cpp tracking/pipeline/fit_test.cpp
  tracking/clustering/clustering_test.cpp tracking/pipeline/modules_test.cpp
  tracking/pipeline/imperfections_test.cpp tracking/pipeline/planes_test.cpp tracking/pipeline/reference_fit.cpp
  validation/score_test.cpp validation/settings_check_test.cpp
  worker/cpu_quota_test.cpp worker/sharing_test.cpp)
target_link_libraries(sagitta-unit-tests PRIVATE
  sagitta_samples sagitta_client sagitta_event_loop sagitta_master
  sagitta_calibration sagitta_display sagitta_worker sagitta_emulated_gpus
  GTest::gtest_main ${RAPIDCHECK})

# They need no back end, so that they are quick to build after an edit to a stage.
add_executable(sagitta-stage-tests
  tracking/ambiguity/ambiguity_test.cpp tracking/binning/binning_test.cpp tracking/fitting/fitting_test.cpp
  tracking/following/following_test.cpp tracking/geometry/surface_kinds_test.cpp tracking/planning/planning_test.cpp
  tracking/propagation/propagation_test.cpp tracking/seeding/seeding_test.cpp tracking/simd/math_test.cpp
  tracking/trigger/trigger_test.cpp tracking/vertexing/vertexing_test.cpp)
target_link_libraries(sagitta-stage-tests PRIVATE sagitta_tracking GTest::gtest_main)
target_compile_definitions(sagitta-stage-tests PRIVATE SAGITTA_COMPILE_QUICKLY)
target_compile_options(sagitta-stage-tests PRIVATE -O0)

string(COMPARE NOTEQUAL "${SAGITTA_SANITIZE}" "" sanitized)
add_executable(sagitta-service-tests
  service/results_test.cpp
  service/commands_test.cpp service/faults_test.cpp service/hosts_test.cpp service/soak_test.cpp service/strangers_test.cpp)
target_sources(sagitta-service-tests PRIVATE
  service/masters_test.cpp service/memory_test.cpp service/neighbours_test.cpp service/users_test.cpp)
target_link_libraries(sagitta-service-tests PRIVATE sagitta_samples sagitta_client nlohmann_json::nlohmann_json GTest::gtest_main)
target_compile_definitions(sagitta-service-tests PRIVATE
  SAGITTA_PROGRAM="$<TARGET_FILE:sagitta>"
  SAGITTA_EMULATED_PROGRAM="$<TARGET_FILE:sagitta-emulated>"
  SAGITTA_SANITIZED=${sanitized})
target_compile_options(sagitta-service-tests PRIVATE -O0)  # they only wait for other programs, and build in half the time
add_dependencies(sagitta-service-tests sagitta sagitta-emulated)

sagitta_compile_in_groups(sagitta-stage-tests sagitta-unit-tests sagitta-service-tests)

include(GoogleTest)
foreach(suite sagitta-stage-tests sagitta-unit-tests sagitta-service-tests)
  gtest_discover_tests(${suite} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()
add_test(NAME EmulatedGpu.CheckProgramAgrees COMMAND sagitta-gpu-check-emulated --scale 0.03 --seconds 0)

add_subdirectory(clients)
add_subdirectory(pages)

# Without libFuzzer it is only compiled, so that it is linted and cannot rot.
if(SAGITTA_SANITIZE MATCHES fuzzer)
  add_executable(sagitta-fuzz fuzz/fuzz.cpp)
  target_link_options(sagitta-fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(sagitta-fuzz OBJECT fuzz/fuzz.cpp)
endif()
target_link_libraries(sagitta-fuzz PRIVATE sagitta_samples sagitta_master spdlog::spdlog)
