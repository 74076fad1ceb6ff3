sagitta_library(sagitta_simulation SOURCES particle_transport.cpp readout.cpp simulate.cpp PUBLIC sagitta_common)
