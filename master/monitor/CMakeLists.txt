find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(Httplib REQUIRED IMPORTED_TARGET cpp-httplib)

sagitta_library(sagitta_monitor
  SOURCES metrics.cpp monitor.cpp overview_json.cpp
  PUBLIC sagitta_master
  PRIVATE PkgConfig::Httplib prometheus-cpp::core nlohmann_json::nlohmann_json)
