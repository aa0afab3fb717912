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
    protocol/messages.cpp
    topology/partition.cpp
    topology/topology.cpp)
target_link_libraries(graphtune_model PUBLIC graphtune_settings PRIVATE nlohmann_json::nlohmann_json)

add_library(graphtune_topology STATIC
    topology/assemble.cpp
    topology/best_gpus.cpp
    topology/diagram/diagram.cpp
    topology/diagram/direct_links.cpp
    topology/diagram/drawing_order.cpp
    topology/diagram/fabric.cpp
    topology/diagram/pci_tree.cpp
    topology/diagram/svg.cpp
    topology/findings.cpp
    topology/routes.cpp
    topology/sources/amd_smi.cpp
    topology/sources/cuda_samples.cpp
    topology/sources/hwloc_xml.cpp
    topology/sources/nccl_xml.cpp
    topology/sources/nvbandwidth.cpp
    topology/sources/nvidia_smi.cpp
    topology/sources/pci.cpp
    topology/sources/readers.cpp
    topology/sources/report.cpp)
target_link_libraries(graphtune_topology PUBLIC graphtune_model PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)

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
    live/helper.cpp
    live/machine.cpp
    live/partitions.cpp
    live/process.cpp
    live/session.cpp
    tuning/comparison.cpp)
target_link_libraries(graphtune_core PUBLIC graphtune_topology PRIVATE SQLite::SQLite3 PkgConfig::Graphviz)

add_library(graphtune_drivers STATIC drivers/command_buffer_api.cpp drivers/opencl_api.cpp drivers/sub_devices.cpp)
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
    agent/opencl/sub_device.cpp
    agent/watched_graph.cpp)
target_link_libraries(graphtune-agent PRIVATE graphtune_drivers)
set_target_properties(graphtune-agent PROPERTIES
    CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map)
target_link_options(graphtune-agent PRIVATE
    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map -Wl,-z,defs -Wl,-z,nodelete)
graphtune_private_runtime(graphtune-agent)

add_executable(graphtune-probe
    probe/copier.cpp probe/hip_links.cpp probe/main.cpp probe/opencl_calibration.cpp probe/opencl_links.cpp)
target_link_libraries(graphtune-probe PRIVATE graphtune_drivers graphtune_topology)
add_executable(graphtune-probe-bus probe/bus_main.cpp)
target_link_libraries(graphtune-probe-bus PRIVATE graphtune_topology PkgConfig::Hwloc)
set_target_properties(graphtune-probe graphtune-probe-bus PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
graphtune_private_runtime(graphtune-probe)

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
    target_sources(graphtune-probe PRIVATE
        probe/cuda_calibration.cpp probe/cuda_links.cpp probe/kernel_records.cpp probe/nvml.cpp)
    target_compile_definitions(graphtune-probe PRIVATE GRAPHTUNE_CUPTI_FOLDER="${GRAPHTUNE_CUPTI_FOLDER}")
    graphtune_embed(graphtune-probe probePtx ${CMAKE_CURRENT_SOURCE_DIR}/probe/calibration.ptx)
endif()

graphtune_compile_by_folder(
    graphtune_model graphtune_topology graphtune_core graphtune_drivers graphtune-agent graphtune-probe)
set_source_files_properties(agent/cuda/entry_points.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
