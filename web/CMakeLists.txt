# The HTML page: what writes its data, and its style and script as C arrays.
file(GLOB PAGE_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/page/*.c)
file(GLOB_RECURSE PAGE_FILES CONFIGURE_DEPENDS *.js *.css)
set(ASSETS ${CMAKE_CURRENT_BINARY_DIR}/assets.c)

add_custom_command(OUTPUT ${ASSETS}
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${ASSETS} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
                   DEPENDS embed.cmake ${PAGE_FILES}
                   COMMENT "Embedding the page's style and script"
                   VERBATIM)
add_library(ipro-assets OBJECT ${ASSETS})
target_include_directories(ipro-assets PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_sources(ipro-core PRIVATE ${PAGE_SOURCES} $<TARGET_OBJECTS:ipro-assets>)
