# The stages are headers, which each back end compiles. These are the parts that run on the host.
sagitta_library(sagitta_tracking
  SOURCES
    ambiguity/curlers.cpp
    backends/device.cpp backends/job_layout.cpp backends/self_test.cpp
    data/work_control.cpp
    finalization/finalize_event.cpp finalization/dense_events.cpp
    geometry/frame.cpp geometry/layer_lookup.cpp geometry/layer_order.cpp geometry/surface_table.cpp
    planning/cylindrical_windows.cpp planning/field_grid.cpp planning/grid_shapes.cpp planning/hough_2d_rows.cpp
    planning/module_tables.cpp planning/passes.cpp planning/plan.cpp planning/planar_windows.cpp
    planning/stereo_pairs.cpp
    trigger/trigger.cpp
    vertexing/displaced.cpp vertexing/displaced_track.cpp vertexing/primary.cpp vertexing/trajectory.cpp
    vertexing/vertex_fit.cpp
  PUBLIC sagitta_common)
sagitta_hot_sources(vertexing/trajectory.cpp vertexing/vertex_fit.cpp)

add_subdirectory(backends/cpu)
add_subdirectory(backends/cuda)
