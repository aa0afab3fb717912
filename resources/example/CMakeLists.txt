cmake_minimum_required(VERSION 3.25)
project(CriticalPath LANGUAGES CXX)

find_package(Graphtune 0.2 REQUIRED)
add_executable(critical-path main.cpp)
target_link_libraries(critical-path PRIVATE Graphtune::core)
