# With caliper_DIR set to this folder, a project's find_package(caliper) gets ipro-caliper.
include(${CMAKE_CURRENT_LIST_DIR}/../ipro-targets.cmake)
if(NOT TARGET caliper)
    add_library(caliper INTERFACE IMPORTED)
    set_target_properties(caliper PROPERTIES INTERFACE_LINK_LIBRARIES ipro::caliper)
endif()
get_target_property(caliper_INCLUDE_DIR ipro::caliper INTERFACE_INCLUDE_DIRECTORIES)
