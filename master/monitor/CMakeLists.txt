find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(Microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)

sagitta_library(sagitta_monitor
  SOURCES http_server.cpp metrics.cpp monitor.cpp overview_json.cpp
  PUBLIC sagitta_master
  PRIVATE PkgConfig::Microhttpd prometheus-cpp::core nlohmann_json::nlohmann_json)
