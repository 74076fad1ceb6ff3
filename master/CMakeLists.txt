sagitta_library(sagitta_master
  SOURCES coordinator.cpp gate.cpp idle_connections.cpp master.cpp roster.cpp scheduler.cpp sessions.cpp statistics.cpp
  PUBLIC sagitta_wire
  PRIVATE spdlog::spdlog)
add_subdirectory(monitor)
