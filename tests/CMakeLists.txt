find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# One folder below the build's root, like bin/, so that they find the agent the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST)

foreach(version 5.0 7.1)
    if(GRAPHTUNE_STRICT AND NOT EXISTS ${GRAPHTUNE_TOOLS}/pocl-${version})
        message(FATAL_ERROR "PoCL ${version} is missing. `packaging/dev test` sets it up, given micromamba or conda.")
    endif()
endforeach()

add_library(test_support STATIC support/live_run.cpp)
target_link_libraries(test_support PUBLIC graphtune_core)
target_compile_definitions(test_support PUBLIC
    GRAPHTUNE_SOURCE="${PROJECT_SOURCE_DIR}" GRAPHTUNE_TOOLS="${GRAPHTUNE_TOOLS}")
# Tests wait for other processes, not for their own code, so it is compiled for speed of compiling.
target_compile_options(test_support PUBLIC -O0)

add_executable(opencl-program programs/opencl_program.cpp)
target_link_libraries(opencl-program PRIVATE graphtune_drivers)
graphtune_private_runtime(opencl-program)

add_executable(core-tests
    e2e/cli_test.cpp
    e2e/opencl_test.cpp
    e2e/topology_cli_test.cpp
    unit/comparison_test.cpp
    unit/formats_test.cpp
    unit/kernel_source_test.cpp
    unit/layout_test.cpp
    unit/process_test.cpp
    unit/rules_test.cpp
    unit/topology_answers_test.cpp
    unit/topology_sources_test.cpp)
target_link_libraries(core-tests PRIVATE test_support GTest::gmock_main rapidcheck nlohmann_json::nlohmann_json)
add_dependencies(core-tests graphtune opencl-program)
gtest_discover_tests(core-tests NO_PRETTY_VALUES PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")

if(GRAPHTUNE_WITH_CUDA)
    include(cuda.cmake)
endif()
graphtune_compile_by_folder(core-tests)

if(GRAPHTUNE_GUI)
    add_executable(benchmarks EXCLUDE_FROM_ALL bench/benchmarks.cpp)
    target_link_libraries(benchmarks PRIVATE test_support)

    foreach(name window topology)
        add_executable(${name}-tests ui/${name}_test.cpp)
        set_target_properties(${name}-tests PROPERTIES AUTOMOC ON)
        target_link_libraries(${name}-tests PRIVATE test_support graphtune_ui Qt6::Test)
        add_dependencies(${name}-tests graphtune-gui)
        add_test(NAME Ui.${name} COMMAND ${name}-tests)
        # They compare real launch times, so each has the machine to itself.
        set_tests_properties(Ui.${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen RUN_SERIAL ON TIMEOUT 600)
    endforeach()
endif()
