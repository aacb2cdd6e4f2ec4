add_executable(poisson poisson.c)
target_compile_options(poisson PRIVATE -O2 -g)
target_link_libraries(poisson PRIVATE m)

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE libipro)
