# pytest runs these: the Python package, the installed C++ library, the protocol's example and the systemd unit.
if(NOT SAGITTA_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  add_test(NAME Clients.${name} COMMAND Python::Interpreter -B -m pytest --quiet ${suite})
  set_tests_properties(Clients.${name} PROPERTIES
    TIMEOUT 300
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SAGITTA_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
# The demo runs the build, which must find nothing to do and nothing else using its files.
set_tests_properties(Clients.test_manual PROPERTIES RUN_SERIAL ON)

# With the options of pyproject.toml. Building it takes minutes, so that is left to `run-tests.sh packages`.
add_test(NAME Clients.PipsBuildConfigures
  COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${CMAKE_CURRENT_BINARY_DIR}/pip -G ${CMAKE_GENERATOR}
    -DSAGITTA_PYTHON=ON -DSAGITTA_PROGRAM=OFF -DSAGITTA_CUDA=OFF
    -DPython_EXECUTABLE=${Python_EXECUTABLE} -Dpybind11_DIR=${pybind11_DIR})
