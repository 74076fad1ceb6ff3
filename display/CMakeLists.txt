file(GLOB web_files CONFIGURE_DEPENDS web/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_files})
foreach(path ${web_files})
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND WEB_FILES "      {\"${name}\", R\"web(${text})web\"},\n")
endforeach()
configure_file(web_files.cpp.in web_files.cpp @ONLY)

sagitta_library(sagitta_display
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp page.cpp report.cpp result.cpp scene.cpp
  PUBLIC sagitta_validation
  PRIVATE nlohmann_json::nlohmann_json)
