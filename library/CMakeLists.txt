sagitta_library(sagitta_event_loop SOURCES event_loop.cpp result_review.cpp PUBLIC sagitta_checks sagitta_cpu)

# The Python module takes these objects too, and so needs no libsagitta.
add_library(sagitta_interface OBJECT client.cpp finder.cpp sorted_event.cpp stream.cpp)
target_link_libraries(sagitta_interface PUBLIC sagitta_client sagitta_event_loop sagitta_io sagitta_worker sagitta_gpus)

add_library(sagitta_shared SHARED)
target_link_libraries(sagitta_shared PRIVATE sagitta_interface)
target_link_options(sagitta_shared PRIVATE LINKER:--exclude-libs,ALL)
target_compile_features(sagitta_shared INTERFACE cxx_std_20)
set_target_properties(sagitta_shared PROPERTIES
  OUTPUT_NAME sagitta
  EXPORT_NAME sagitta
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Installed, the public headers are all <sagitta/NAME.hpp>.
foreach(header
    library/client library/finder library/stream
    common/event/errors common/event/event common/event/menu common/event/hit_columns common/event/settings
    common/event/event_budget common/event/track common/event/vertex)
  set(source ${PROJECT_SOURCE_DIR}/${header}.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX REPLACE "#include \"[a-z/]+/" "#include \"sagitta/" text "${text}")
  cmake_path(GET source FILENAME name)
  file(CONFIGURE OUTPUT include/sagitta/${name} CONTENT "@text@" @ONLY)
endforeach()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Sagitta)
write_basic_package_version_file(SagittaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS sagitta_shared EXPORT Sagitta INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include/sagitta TYPE INCLUDE)
# The library's interface has no dependency, so its targets are the whole configuration.
install(EXPORT Sagitta NAMESPACE Sagitta:: FILE SagittaConfig.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/SagittaConfigVersion.cmake DESTINATION ${package_folder})
