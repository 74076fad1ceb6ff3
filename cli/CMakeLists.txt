sagitta_library(sagitta_cli
  SOURCES
    detector.cpp event_run.cpp feed.cpp find.cpp keygen.cpp launch.cpp menu.cpp mpi_job.cpp options.cpp
    run_report.cpp score.cpp serve.cpp serve_options.cpp shared_options.cpp simulate.cpp status.cpp stop.cpp supervision.cpp
  PRIVATE sagitta_analysis sagitta_client sagitta_master sagitta_worker sagitta_mpi nlohmann_json::nlohmann_json spdlog::spdlog)
target_compile_definitions(sagitta_cli PUBLIC SAGITTA_VERSION="${PROJECT_VERSION}")

add_executable(sagitta main.cpp)
target_link_libraries(sagitta PRIVATE sagitta_cli sagitta_gpus)
