# Installs every library that `programs` need but the C and C++ runtimes, each with its licence where dpkg has that.
# Expat is left to the server too: Debian 12's alone needs glibc 2.36, which Ubuntu 22.04 lacks.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|expat|gcc_s|stdc\\+\\+)\\.so")
foreach(library IN LISTS libraries)
    get_filename_component(name ${library} NAME)
    get_filename_component(real ${library} REALPATH)
    file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/graphtune RENAME ${name})
    execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^([^:]+):" AND EXISTS /usr/share/doc/${CMAKE_MATCH_1}/copyright)
        file(INSTALL /usr/share/doc/${CMAKE_MATCH_1}/copyright
             DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/graphtune/licences RENAME ${CMAKE_MATCH_1})
    endif()
endforeach()
