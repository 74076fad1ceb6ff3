sagitta_library(sagitta_master
  SOURCES
    connections.cpp coordinator.cpp device_time.cpp endpoints.cpp first_master.cpp listener.cpp local_users.cpp
    master.cpp other_masters.cpp peer_user.cpp requests.cpp scheduler.cpp sessions.cpp statistics.cpp
    worker_registry.cpp
  PUBLIC sagitta_wire
  PRIVATE sagitta_io spdlog::spdlog)
add_subdirectory(monitor)
sagitta_compile_in_groups(sagitta_master)
