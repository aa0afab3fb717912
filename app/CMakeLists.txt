add_executable(graphtune cli/commands.cpp cli/main.cpp cli/report.cpp)
target_link_libraries(graphtune PRIVATE graphtune_core CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(graphtune graphtune-agent graphtune-calibrate graphtune-demo)

if(GRAPHTUNE_GUI)
    add_executable(graphtune-gui gui/main.cpp)
    target_link_libraries(graphtune-gui PRIVATE graphtune_ui)
    add_dependencies(graphtune-gui graphtune)
endif()
