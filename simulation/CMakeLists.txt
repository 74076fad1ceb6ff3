sagitta_library(sagitta_simulation SOURCES module_readout.cpp module_rows.cpp particle_transport.cpp readout.cpp simulate.cpp
  PUBLIC sagitta_common)
