find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.1 CONFIG REQUIRED)

pybind11_add_module(sagitta_python NO_EXTRAS bindings/module.cpp)
target_link_libraries(sagitta_python PRIVATE sagitta_interface)
# An interpreter may have loaded an older C++ library, and a wheel may not ask for a newer one.
target_link_options(sagitta_python PRIVATE LINKER:--exclude-libs,ALL -static-libstdc++)
target_compile_options(sagitta_python PRIVATE ${SAGITTA_HOT_OPTIONS})
target_compile_definitions(sagitta_python PRIVATE SAGITTA_VERSION="${PROJECT_VERSION}")
set_target_properties(sagitta_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY sagitta)
# pyproject.toml asks for this component alone.
install(TARGETS sagitta_python DESTINATION sagitta COMPONENT python EXCLUDE_FROM_ALL)

# With these links the package can be imported from the build folder.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} sagitta/*.py)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/sagitta)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()
