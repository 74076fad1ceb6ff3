sagitta_library(sagitta_calibration
  SOURCES calibrate.cpp coil_fit.cpp detector_text.cpp import.cpp import_modules.cpp infer.cpp infer_advice.cpp
    infer_layers.cpp infer_outlines.cpp material_fit.cpp module_text.cpp refine.cpp
  PUBLIC sagitta_acts_files sagitta_checks sagitta_cpu sagitta_io)
