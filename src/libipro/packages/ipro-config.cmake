# find_package(ipro) gives ipro::ipro, ipro::static, and ipro::caliper, ::talp and ::machine, each also with -static.
include(${CMAKE_CURRENT_LIST_DIR}/ipro-targets.cmake)
