sagitta_library(sagitta_model
  SOURCES model/detector.cpp model/field.cpp model/field_checks.cpp model/field_completion.cpp
    model/hit_order.cpp model/layer_index.cpp model/misfit.cpp
  PUBLIC fmt::fmt-header-only)
set_source_files_properties(model/hit_order.cpp PROPERTIES COMPILE_OPTIONS ${SAGITTA_HOT_OPTIONS})

file(GLOB detector_files CONFIGURE_DEPENDS detectors/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${detector_files} files/default_menu.toml)
foreach(path ${detector_files})
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND DETECTOR_LIST "    {\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(READ files/default_menu.toml DEFAULT_MENU)
configure_file(files/built_in_files.cpp.in built_in_files.cpp @ONLY)

sagitta_library(sagitta_files
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp
    files/atomic_file.cpp
    files/byte_source.cpp
    files/cell_text.cpp
    files/detector_file.cpp
    files/event_files.cpp
    files/field_file.cpp
    files/hit_columns.cpp
    files/hits_file.cpp
    files/line_reader.cpp
    files/menu_file.cpp
    files/result_files.cpp
    files/suggest.cpp
    files/table_reader.cpp
    files/toml_section.cpp
  PUBLIC sagitta_model
  PRIVATE FastFloat::fast_float ${SAGITTA_DECOMPRESSORS})
set_source_files_properties(files/hits_file.cpp files/table_reader.cpp PROPERTIES COMPILE_OPTIONS ${SAGITTA_HOT_OPTIONS})

sagitta_library(sagitta_system SOURCES system/signals.cpp system/wakeup.cpp system/watchdog.cpp PUBLIC Threads::Threads)

sagitta_library(sagitta_wire
  SOURCES wire/convert.cpp wire/keys.cpp wire/load_settings.cpp
  PUBLIC sagitta_files sagitta_proto sagitta_system PkgConfig::ZeroMQ)

if(SAGITTA_PROGRAM)
  find_path(FOLDER_OF_xxhash_h xxhash.h REQUIRED)
  sagitta_library(sagitta_results
    SOURCES files/digest.cpp files/event_record.cpp files/folder_lock.cpp files/result_folder.cpp
    PUBLIC sagitta_files
    PRIVATE nlohmann_json::nlohmann_json)
  target_include_directories(sagitta_results SYSTEM PRIVATE ${FOLDER_OF_xxhash_h})
  sagitta_library(sagitta_mpi SOURCES wire/mpi_link.cpp PUBLIC sagitta_system PRIVATE MPI::MPI_CXX)
endif()
