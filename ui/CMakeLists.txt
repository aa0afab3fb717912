add_library(graphtune_ui STATIC)
graphtune_add_folders(graphtune_ui charts common document explain graph live panels topology tuning window)
set_target_properties(graphtune_ui PROPERTIES AUTOMOC ON)
target_link_libraries(graphtune_ui PUBLIC graphtune_core Qt6::Widgets Qt6::Charts Qt6::Svg)
graphtune_compile_by_folder(graphtune_ui)
qt_add_resources(graphtune_ui icons PREFIX /icons BASE ${PROJECT_SOURCE_DIR}/resources/icons
                 FILES ${PROJECT_SOURCE_DIR}/resources/icons/graphtune.svg)
