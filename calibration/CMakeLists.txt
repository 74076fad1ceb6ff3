sagitta_library(sagitta_calibration
  SOURCES calibrate.cpp coil_fit.cpp detector_text.cpp infer.cpp infer_advice.cpp infer_layers.cpp
  PUBLIC sagitta_checks sagitta_io)
