sagitta_library(sagitta_common
  SOURCES
    detector/detector.cpp detector/field.cpp detector/field_checks.cpp detector/field_completion.cpp
    detector/hit_binder.cpp detector/layer_index.cpp detector/module_layers.cpp detector/modules.cpp
    detector/off_layer_hits.cpp event/event_batch.cpp event/hit_order.cpp event/result_columns.cpp
  PUBLIC fmt::fmt)
sagitta_hot_sources(detector/hit_binder.cpp event/event_batch.cpp event/hit_order.cpp)

sagitta_library(sagitta_system
  SOURCES system/datagram_socket.cpp system/host.cpp system/signals.cpp system/wakeup.cpp system/watchdog.cpp
  PUBLIC Threads::Threads)

sagitta_library(sagitta_wire
  SOURCES
    wire/event_message.cpp wire/keys.cpp wire/payload.cpp wire/result_message.cpp wire/settings_message.cpp
    wire/shared_memory.cpp
  PUBLIC sagitta_common sagitta_proto sagitta_system PkgConfig::ZeroMQ)
sagitta_hot_sources(wire/result_message.cpp)

if(SAGITTA_PROGRAM)
  sagitta_library(sagitta_mpi SOURCES wire/mpi_peer.cpp wire/mpi_world.cpp PUBLIC sagitta_wire PRIVATE MPI::MPI_CXX)
endif()
