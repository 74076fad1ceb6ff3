sagitta_library(sagitta_analysis
  SOURCES
    assignments.cpp calibrate.cpp coil_fit.cpp detector_text.cpp flight.cpp infer.cpp infer_advice.cpp infer_layers.cpp
    readout.cpp result_check.cpp score.cpp simulate.cpp truth_files.cpp
  PUBLIC sagitta_checks sagitta_files sagitta_results
  PRIVATE nlohmann_json::nlohmann_json)
add_subdirectory(pictures)
