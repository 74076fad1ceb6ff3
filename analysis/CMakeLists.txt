sagitta_library(sagitta_analysis
  SOURCES
    assignments.cpp calibrate.cpp detector_text.cpp flight.cpp infer.cpp infer_layers.cpp readout.cpp score.cpp
    result_check.cpp simulate.cpp truth_files.cpp
  PUBLIC sagitta_files sagitta_results
  PRIVATE nlohmann_json::nlohmann_json)
add_subdirectory(pictures)
