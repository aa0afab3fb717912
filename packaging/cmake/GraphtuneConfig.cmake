include(${CMAKE_CURRENT_LIST_DIR}/CoreLibraries.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraphtuneTargets.cmake)
