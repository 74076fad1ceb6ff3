if(NOT SAGITTA_HAS_CUDA)
  sagitta_library(sagitta_gpus SOURCES no_gpus.cpp PUBLIC sagitta_tracking)
  return()
endif()

# With the static runtime the program starts on a machine without a driver.
sagitta_library(sagitta_gpus
  SOURCES cuda_device.cpp batch_slot.cpp kernels.cu
  PUBLIC sagitta_tracking
  PRIVATE CUDA::cudart_static OpenMP::OpenMP_CXX)
# Without --fmad=false the GPU would round differently from the CPU.
target_compile_options(sagitta_gpus PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Xptxas=--warn-on-spills>")
