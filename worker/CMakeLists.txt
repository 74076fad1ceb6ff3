add_subdirectory(tracking)
add_subdirectory(cpu)
