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
