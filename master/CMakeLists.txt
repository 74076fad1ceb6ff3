sagitta_library(sagitta_master
  SOURCES coordinator.cpp gate.cpp master.cpp roster.cpp scheduler.cpp sessions.cpp
  PUBLIC sagitta_wire
  PRIVATE spdlog::spdlog)
