sagitta_library(sagitta_checks
  SOURCES bending.cpp field_evidence.cpp field_trial.cpp layer_evidence.cpp settings_check.cpp time_trial.cpp track_path.cpp
  PUBLIC sagitta_tracking)
