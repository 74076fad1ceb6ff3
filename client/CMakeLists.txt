sagitta_library(sagitta_client SOURCES connection.cpp feeder.cpp slot_pool.cpp submission.cpp PUBLIC sagitta_wire)
sagitta_compile_in_groups(sagitta_client)
