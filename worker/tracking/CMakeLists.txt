sagitta_library(sagitta_tracking
  SOURCES
    conclude.cpp
    curlers.cpp
    device.cpp
    frame.cpp
    job_layout.cpp
    plan.cpp
    planning/field_grid.cpp
    planning/layer_lookup.cpp
    planning/links.cpp
    planning/passes.cpp
    planning/plane_rows.cpp
    planning/sightlines.cpp
    planning/surfaces.cpp
    planning/wall_links.cpp
    run_control.cpp
    saturation.cpp
    self_test.cpp
    trigger.cpp
    vertexing/displaced.cpp
    vertexing/primary.cpp
    vertexing/stray.cpp
    vertexing/vertex_fit.cpp
  PUBLIC sagitta_model)
set_source_files_properties(vertexing/vertex_fit.cpp PROPERTIES COMPILE_OPTIONS ${SAGITTA_HOT_OPTIONS})

