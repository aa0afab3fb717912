# Plain values and the rules over them: what the agent shares with the host.
add_library(graphtune_model STATIC
    analysis/edit_rules.cpp
    analysis/edit_spec.cpp
    analysis/kernel_source.cpp
    analysis/update_rules.cpp
    base/files.cpp
    base/text.cpp
    graph/attribute.cpp
    graph/edits.cpp
    graph/graph.cpp
    graph/labels.cpp
    graph/outcome.cpp
    protocol/channel.cpp
    protocol/messages.cpp)
target_link_libraries(graphtune_model PUBLIC graphtune_settings PRIVATE nlohmann_json::nlohmann_json)

add_library(graphtune_core STATIC
    capture/capture.cpp
    capture/series.cpp
    formats/capture_file.cpp
    formats/dump.cpp
    formats/dump_label.cpp
    formats/graphviz.cpp
    formats/open_file.cpp
    layout/engines.cpp
    layout/layout.cpp
    live/calibrator.cpp
    live/demo.cpp
    live/experiment.cpp
    live/process.cpp
    live/session.cpp
    tuning/comparison.cpp)
target_link_libraries(graphtune_core PUBLIC graphtune_model PRIVATE SQLite::SQLite3 PkgConfig::Graphviz)

add_library(graphtune_drivers STATIC drivers/command_buffer_api.cpp drivers/opencl_api.cpp)
target_include_directories(graphtune_drivers SYSTEM PUBLIC ${GRAPHTUNE_OPENCL_HEADERS})
target_link_libraries(graphtune_drivers PUBLIC graphtune_model)

add_library(graphtune-agent MODULE
    agent/agent.cpp
    agent/opencl/buffers.cpp
    agent/opencl/commands.cpp
    agent/opencl/kernel_state.cpp
    agent/opencl/layer.cpp
    agent/opencl/opencl_graph.cpp
    agent/opencl/platform.cpp
    agent/opencl/recording.cpp
    agent/watched_graph.cpp)
target_link_libraries(graphtune-agent PRIVATE graphtune_drivers)
set_target_properties(graphtune-agent PROPERTIES
    CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map)
target_link_options(graphtune-agent PRIVATE
    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map -Wl,-z,defs -Wl,-z,nodelete)
graphtune_private_runtime(graphtune-agent)

add_executable(graphtune-calibrate calibration/main.cpp calibration/opencl_probe.cpp)
target_link_libraries(graphtune-calibrate PRIVATE graphtune_drivers)
set_target_properties(graphtune-calibrate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
graphtune_private_runtime(graphtune-calibrate)

if(GRAPHTUNE_WITH_CUDA)
    target_sources(graphtune_drivers PRIVATE drivers/cuda_api.cpp drivers/cuda_attributes.cpp)
    target_link_libraries(graphtune_drivers PUBLIC cuda_headers)
    target_sources(graphtune-agent PRIVATE
        agent/cuda/cuda_graph.cpp
        agent/cuda/driver.cpp
        agent/cuda/entry_points.cpp
        agent/cuda/event_timing.cpp
        agent/cuda/graph_reader.cpp
        agent/cuda/hooks.cpp
        agent/cuda/variant_builder.cpp)
    target_sources(graphtune-calibrate PRIVATE calibration/cuda_probe.cpp calibration/kernel_records.cpp)
    target_compile_definitions(graphtune-calibrate PRIVATE GRAPHTUNE_CUPTI_FOLDER="${GRAPHTUNE_CUPTI_FOLDER}")
    graphtune_embed(graphtune-calibrate probePtx ${CMAKE_CURRENT_SOURCE_DIR}/calibration/probe.ptx)
endif()
