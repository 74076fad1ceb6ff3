add_subdirectory(checks)

if(SAGITTA_PROGRAM)
  sagitta_library(sagitta_validation
    SOURCES assignments.cpp result_check.cpp score.cpp simulated_files.cpp truth_files.cpp
    PUBLIC sagitta_folders
    PRIVATE nlohmann_json::nlohmann_json)
endif()
