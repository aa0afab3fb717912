add_library(graphtune_settings INTERFACE)
target_include_directories(graphtune_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(graphtune_settings INTERFACE
    GRAPHTUNE_VERSION="${PROJECT_VERSION}" GRAPHTUNE_WITH_CUDA=$<BOOL:${GRAPHTUNE_WITH_CUDA}>)
# g++ 12 reports overlapping copies inside std::string that cannot happen (its bug 105651).
target_compile_options(graphtune_settings INTERFACE
    -Wall -Wextra -Wpedantic $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<BOOL:${GRAPHTUNE_STRICT}>:-Werror>
    -ffunction-sections -fdata-sections)
target_link_options(graphtune_settings INTERFACE -Wl,--gc-sections -Wl,--as-needed)

# Header-only, because the agent must bring no library into the program.
target_link_libraries(graphtune_settings INTERFACE fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})

# For code that shares a process with a driver, which may need a newer C++ runtime than the system's.
function(graphtune_private_runtime target)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
endfunction()

# Defines `const char* const graphtune::<name>` with the file's text.
function(graphtune_embed target name file)
    file(READ ${file} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
        "namespace graphtune {\nextern const char* const @name@ = R\"embedded(@text@)embedded\";\n}\n")
    target_sources(${target} PRIVATE ${source})
endfunction()

# Compiles each folder of the targets as one file. Parsing the standard library again for every small file takes most
# of the time otherwise, in the compiler and even more in clang-tidy. So names must not repeat within a folder.
function(graphtune_compile_by_folder)
    foreach(target IN LISTS ARGN)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources INCLUDE REGEX "^[a-z].*cpp$")
        foreach(source IN LISTS sources)
            get_filename_component(folder ${source} DIRECTORY)
            string(MAKE_C_IDENTIFIER "in_${folder}" group)
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        endforeach()
    endforeach()
endfunction()
