# What `cmake --install` puts beside the library, and the Debian package of it all.
install(TARGETS sagitta)
# The system's copies of the compiler's libraries are too old, so the program takes its own along.
set(own_libraries lib/sagitta)
foreach(name libstdc++.so.6 libgcc_s.so.1 libgomp.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${path} path)
  install(FILES ${path} DESTINATION ${own_libraries} RENAME ${name})
endforeach()
cmake_path(RELATIVE_PATH own_libraries BASE_DIRECTORY ${CMAKE_INSTALL_BINDIR})
set_property(TARGET sagitta APPEND PROPERTY INSTALL_RPATH $ORIGIN/${own_libraries})
install(FILES proto/sagitta.proto deploy/sagitta.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/sagitta)
install(FILES deploy/sagitta.service DESTINATION lib/systemd/system)
set(manual ${CMAKE_INSTALL_DATADIR}/doc/sagitta)
install(FILES README.md CHANGELOG.md DESTINATION ${manual})
install(FILES LICENSE DESTINATION ${manual} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${manual} PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME sagitta)
set(CPACK_PACKAGE_CONTACT "The Sagitta maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Turns hits into tracks, vertices and a trigger decision, in one process or as\na service over MPI. It holds the program and the C++ library.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)  # `launch` runs mpirun
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)  # which also has dpkg run ldconfig
include(CPack)
