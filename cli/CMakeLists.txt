# A result records a digest of the sources that decide it, so that --resume keeps none of another version.
file(GLOB_RECURSE result_sources CONFIGURE_DEPENDS
  ../common/detector/*.?pp ../common/event/*.?pp ../common/wire/*_message.cpp
  ../io/*.?pp ../io/*.toml ../tracking/*.?pp ../tracking/*.cu)
add_custom_command(OUTPUT source_digest.cpp
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${result_sources}" -P ${PROJECT_SOURCE_DIR}/cmake/SourceDigest.cmake
  DEPENDS ${result_sources} ${PROJECT_SOURCE_DIR}/cmake/SourceDigest.cmake
  VERBATIM)

sagitta_library(sagitta_cli
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp
    config_file.cpp detector.cpp display.cpp event_run.cpp feed.cpp find.cpp folder_sink.cpp keygen.cpp launch.cpp
    menu.cpp mpi_job.cpp options.cpp picture_options.cpp run_report.cpp score.cpp serve.cpp serve_options.cpp
    service_log.cpp shared_options.cpp simulate.cpp status.cpp stop.cpp supervision.cpp
  PRIVATE
    sagitta_calibration sagitta_client sagitta_display sagitta_event_loop sagitta_monitor sagitta_mpi
    sagitta_simulation sagitta_worker nlohmann_json::nlohmann_json spdlog::spdlog)
target_compile_definitions(sagitta_cli PUBLIC SAGITTA_VERSION="${PROJECT_VERSION}")

add_executable(sagitta main.cpp)
target_link_libraries(sagitta PRIVATE sagitta_cli sagitta_gpus)
sagitta_compile_in_groups(sagitta_cli)
