add_library(graphtune_ui STATIC
    charts/plot.cpp
    charts/timing_panel.cpp
    common/banner.cpp
    common/canvas.cpp
    common/card_list.cpp
    common/facts_view.cpp
    common/job.cpp
    common/job_indicator.cpp
    common/text.cpp
    common/theme.cpp
    document/document.cpp
    graph/graph_painter.cpp
    graph/graph_view.cpp
    panels/apply_panel.cpp
    panels/attribute_editor.cpp
    panels/inspector.cpp
    panels/lists.cpp
    topology/diagram_view.cpp
    topology/machine.cpp
    topology/matrix_view.cpp
    topology/panels.cpp
    topology/partition_panel.cpp
    topology/topology_page.cpp
    window/main_window.cpp
    window/main_window_actions.cpp
    window/settings.cpp
    window/start_page.cpp
    window/workspace.cpp)
set_target_properties(graphtune_ui PROPERTIES AUTOMOC ON)
target_link_libraries(graphtune_ui PUBLIC graphtune_core Qt6::Widgets Qt6::Charts Qt6::Svg)
graphtune_compile_by_folder(graphtune_ui)
qt_add_resources(graphtune_ui icons PREFIX /icons BASE ${PROJECT_SOURCE_DIR}/resources/icons
                 FILES ${PROJECT_SOURCE_DIR}/resources/icons/graphtune.svg)
