# find_package(ipro) gives ipro::ipro, ipro::static, and ipro::caliper and ipro::talp, each also with -static.
include(${CMAKE_CURRENT_LIST_DIR}/ipro-targets.cmake)
