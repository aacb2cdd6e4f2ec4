# find_package(ipro) gives ipro::ipro, ipro::static, ipro::caliper and ipro::caliper-static.
include(${CMAKE_CURRENT_LIST_DIR}/ipro-targets.cmake)
