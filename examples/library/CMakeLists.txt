cmake_minimum_required(VERSION 4.4)
project(HardestTrack LANGUAGES CXX)

find_package(Sagitta 0.1 REQUIRED)
add_executable(hardest-track hardest_track.cpp)
target_link_libraries(hardest-track PRIVATE Sagitta::sagitta)
