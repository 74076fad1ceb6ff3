file(GLOB detector_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/detectors/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${detector_files} toml/default_menu.toml)
foreach(path ${detector_files})
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND DETECTOR_LIST "    {\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(READ toml/default_menu.toml DEFAULT_MENU)
configure_file(toml/built_in_files.cpp.in built_in_files.cpp @ONLY)

sagitta_library(sagitta_io
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp load_settings.cpp
    csv/cell_text.cpp csv/event_files.cpp csv/field_file.cpp csv/hits_file.cpp csv/hits_header.cpp
    csv/optional_columns.cpp csv/result_files.cpp csv/table_reader.cpp
    files/atomic_file.cpp files/byte_source.cpp files/line_reader.cpp
    toml/detector_file.cpp toml/menu_file.cpp toml/module_sections.cpp toml/suggest.cpp toml/toml_section.cpp
  PUBLIC sagitta_common
  PRIVATE FastFloat::fast_float ${SAGITTA_DECOMPRESSORS})
sagitta_hot_sources(csv/hits_file.cpp csv/table_reader.cpp)

# Only the program reads and writes whole folders.
if(SAGITTA_PROGRAM)
  find_path(FOLDER_OF_xxhash_h xxhash.h REQUIRED)
  sagitta_library(sagitta_folders
    SOURCES event_record.cpp file_source.cpp result_folder.cpp result_parts.cpp files/digest.cpp files/folder_lock.cpp
    PUBLIC sagitta_io sagitta_system
    PRIVATE nlohmann_json::nlohmann_json)
  target_include_directories(sagitta_folders SYSTEM PRIVATE ${FOLDER_OF_xxhash_h})
  sagitta_compile_in_groups(sagitta_folders)
  sagitta_library(sagitta_acts_files
    SOURCES acts/csv_geometry.cpp acts/digitization.cpp acts/geometry.cpp acts/json_geometry.cpp
    PUBLIC sagitta_io
    PRIVATE nlohmann_json::nlohmann_json)
  sagitta_compile_in_groups(sagitta_acts_files)
endif()
sagitta_compile_in_groups(sagitta_io)
