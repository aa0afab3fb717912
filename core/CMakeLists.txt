# Users of the installed library need neither these headers nor CUDA's.
set(json $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Plain values and the rules over them: what the agent and the probe share with the host. It needs no other library.
add_library(graphtune_model STATIC
    analysis/coupling.cpp
    analysis/edit_rules.cpp
    analysis/edit_spec.cpp
    analysis/kernel_source.cpp
    analysis/occupancy.cpp
    analysis/objections.cpp
    analysis/variant_rules.cpp
    topology/assemble.cpp
    topology/partition.cpp
    topology/pci.cpp
    topology/topology.cpp)
graphtune_add_folders(graphtune_model base graph protocol)
target_link_libraries(graphtune_model PUBLIC graphtune_settings PRIVATE ${json})

add_library(graphtune_topology STATIC topology/best_gpus.cpp topology/findings.cpp topology/routes.cpp)
graphtune_add_folders(graphtune_topology topology/diagram topology/sources)
target_link_libraries(graphtune_topology PUBLIC graphtune_model PRIVATE ${json} pugixml::pugixml)

add_library(graphtune_core STATIC)
graphtune_add_folders(graphtune_core
    analysis/explain analysis/structure capture formats layout live tuning)
target_link_libraries(graphtune_core PUBLIC graphtune_topology
    PRIVATE SQLite::SQLite3 Graphviz::DotLayout PkgConfig::Graphviz ${json} simdjson::simdjson ZLIB::ZLIB)
set(templates ${PROJECT_SOURCE_DIR}/resources/templates)
graphtune_embed(graphtune_core graphCppTemplate ${templates}/graph.cpp.in)
graphtune_embed(graphtune_core cudaCppTemplate ${templates}/cuda.cpp.in)
graphtune_embed(graphtune_core hipCppTemplate ${templates}/hip.cpp.in)
graphtune_embed(graphtune_core openClCppTemplate ${templates}/opencl.cpp.in)
graphtune_embed(graphtune_core cudaPythonTemplate ${templates}/cuda.py)

add_library(graphtune_drivers STATIC
    drivers/command_buffer_api.cpp drivers/hip_api.cpp drivers/opencl_api.cpp drivers/sub_devices.cpp)
target_include_directories(graphtune_drivers SYSTEM PUBLIC ${GRAPHTUNE_OPENCL_HEADERS})
target_link_libraries(graphtune_drivers PUBLIC graphtune_model)

add_library(graphtune-agent SHARED agent/agent.cpp agent/entry_points.cpp agent/watched_graph.cpp)
graphtune_add_folders(graphtune-agent agent/exec agent/hip agent/opencl)
target_link_libraries(graphtune-agent PRIVATE graphtune_drivers)
set_target_properties(graphtune-agent PROPERTIES
    CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map)
target_link_options(graphtune-agent PRIVATE
    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map -Wl,-z,defs -Wl,-z,nodelete)
graphtune_private_runtime(graphtune-agent)

add_library(graphtune-layer MODULE agent/layer_entry.cpp)
target_link_libraries(graphtune-layer PRIVATE graphtune-agent graphtune_drivers)
set_target_properties(graphtune-layer PROPERTIES
    CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
graphtune_private_runtime(graphtune-layer)

add_executable(graphtune-probe
    probe/copier.cpp probe/hip_links.cpp probe/main.cpp probe/opencl_calibration.cpp probe/opencl_links.cpp)
graphtune_add_folders(graphtune-probe probe/rehearsal)
target_link_libraries(graphtune-probe PRIVATE graphtune_drivers)
add_executable(graphtune-probe-bus probe/bus_main.cpp)
target_link_libraries(graphtune-probe-bus PRIVATE graphtune_topology PkgConfig::Hwloc)
set_target_properties(graphtune-probe graphtune-probe-bus PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/graphtune)
graphtune_private_runtime(graphtune-probe)
graphtune_bundled_libraries(graphtune-probe-bus ../..)

if(GRAPHTUNE_WITH_CUDA)
    target_link_libraries(graphtune_model PRIVATE $<BUILD_INTERFACE:cuda_headers>)
    target_sources(graphtune_drivers PRIVATE drivers/cuda_api.cpp drivers/cuda_attributes.cpp drivers/cupti_api.cpp)
    target_link_libraries(graphtune_drivers PUBLIC cuda_headers)
    graphtune_add_folders(graphtune-agent agent/cuda)
    target_sources(graphtune-probe PRIVATE
        probe/cuda_calibration.cpp probe/cuda_links.cpp probe/kernel_records.cpp probe/nvml.cpp)
    graphtune_embed(graphtune-probe probePtx ${CMAKE_CURRENT_SOURCE_DIR}/probe/calibration.ptx)
    graphtune_embed(graphtune-probe clusterProbePtx ${CMAKE_CURRENT_SOURCE_DIR}/probe/cluster.ptx)
endif()

graphtune_compile_by_folder(
    graphtune_model graphtune_topology graphtune_core graphtune_drivers graphtune-agent graphtune-probe)
# Sanitizers call dlsym before they are ready to check anything. Inlining keeps checked library code out too.
set_source_files_properties(agent/entry_points.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-fno-sanitize=all;-O2")
