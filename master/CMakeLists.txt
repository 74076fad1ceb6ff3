sagitta_library(sagitta_master
  SOURCES
    connections.cpp coordinator.cpp gate.cpp local_users.cpp peer_user.cpp master.cpp roster.cpp scheduler.cpp sessions.cpp
    statistics.cpp
  PUBLIC sagitta_wire
  PRIVATE spdlog::spdlog)
add_subdirectory(monitor)
