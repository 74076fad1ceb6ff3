sagitta_library(sagitta_common
  SOURCES
    detector/detector.cpp detector/field.cpp detector/field_checks.cpp detector/field_completion.cpp
    detector/layer_index.cpp detector/off_layer_hits.cpp event/event_batch.cpp event/hit_order.cpp
    event/result_columns.cpp
  PUBLIC fmt::fmt)
sagitta_hot_sources(event/hit_order.cpp)

sagitta_library(sagitta_system SOURCES system/signals.cpp system/wakeup.cpp system/watchdog.cpp PUBLIC Threads::Threads)

sagitta_library(sagitta_wire
  SOURCES wire/convert.cpp wire/keys.cpp wire/settings_message.cpp
  PUBLIC sagitta_common sagitta_proto sagitta_system PkgConfig::ZeroMQ)

if(SAGITTA_PROGRAM)
  sagitta_library(sagitta_mpi SOURCES wire/mpi_link.cpp PUBLIC sagitta_system PRIVATE MPI::MPI_CXX)
endif()
