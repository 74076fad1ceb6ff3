sagitta_library(sagitta_checks
  SOURCES bending.cpp field_evidence.cpp layer_evidence.cpp settings_check.cpp track_path.cpp
  PUBLIC sagitta_tracking)
