sagitta_library(sagitta_client SOURCES connection.cpp feeder.cpp PUBLIC sagitta_wire)
