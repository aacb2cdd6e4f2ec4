# Usage: cmake -DOUTPUT=assets.c -P embed.cmake
# Joins the style sheets, links the modules that main.js needs into one script, and writes both as C arrays.
# It knows two forms, at the start of a line: `import { a, b } from "./c.js";` and `export` before a declaration.
cmake_minimum_required(VERSION 3.16)

set(IMPORT "\nimport ({[^}]*}) from \"([^\"]+)\"")
set(EXPORT "\nexport ((async function|function|class|const) ([A-Za-z0-9_]+))")

# Appends a module to the property `script`, after those that it imports, as a function that returns its exports.
function(link name)
    get_property(state GLOBAL PROPERTY "state of ${name}")
    if(state STREQUAL "linked")
        return()
    elseif(state STREQUAL "open")
        message(FATAL_ERROR "web/${name} is part of a cycle of imports")
    endif()
    set_property(GLOBAL PROPERTY "state of ${name}" open)
    file(READ "${CMAKE_CURRENT_LIST_DIR}/${name}" text)

    get_filename_component(folder "/${name}" DIRECTORY)
    string(REGEX MATCHALL "${IMPORT}" imports "${text}")
    foreach(import IN LISTS imports)
        string(REGEX MATCH "${IMPORT}" import "${import}")
        set(names "${CMAKE_MATCH_1}")
        get_filename_component(path "${CMAKE_MATCH_2}" ABSOLUTE BASE_DIR "${folder}")
        string(REGEX REPLACE "^/+" "" path "${path}")
        link("${path}")
        string(REPLACE "${import}" "\nconst ${names} = modules[\"${path}\"]" text "${text}")
    endforeach()

    string(REGEX MATCHALL "${EXPORT}" exports "${text}")
    list(TRANSFORM exports REPLACE ".* " "")
    list(JOIN exports ", " exports)
    string(REGEX REPLACE "${EXPORT}" "\n\\1" text "${text}")
    if(text MATCHES "\n(import|export) |</script|<!--")
        message(FATAL_ERROR "web/${name} has '${CMAKE_MATCH_0}' in a form that cannot be embedded")
    endif()
    set_property(GLOBAL APPEND_STRING PROPERTY script "modules[\"${name}\"] = (() => {\n${text}return { ${exports} };\n})();\n")
    set_property(GLOBAL PROPERTY "state of ${name}" linked)
endfunction()

function(append_array declaration hex)
    string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
    set(code "${code}const unsigned char ${declaration} = {\n${bytes}};\n" PARENT_SCOPE)
endfunction()

# Through a file, since string(HEX) is newer than the oldest CMake that builds ipro.
function(hex_of text variable)
    file(WRITE "${OUTPUT}.text" "${text}")
    file(READ "${OUTPUT}.text" hex HEX)
    file(REMOVE "${OUTPUT}.text")
    set(${variable} "${hex}" PARENT_SCOPE)
endfunction()

set_property(GLOBAL PROPERTY script "\nconst modules = {};\n")
link(main.js)
get_property(script GLOBAL PROPERTY script)
string(SHA256 script_hash "${script}")

set(style "")
file(GLOB sheets "${CMAKE_CURRENT_LIST_DIR}/style/*.css")
foreach(sheet IN LISTS sheets)
    file(READ "${sheet}" text)
    string(APPEND style "${text}")
endforeach()

hex_of("${style}" style_hex)
hex_of("${script}" script_hex)
set(code "#include \"render/assets.h\"\n")
append_array("ipro_asset_style[]" "${style_hex}00")
append_array("ipro_asset_script[]" "${script_hex}00")
append_array("ipro_asset_script_sha256[32]" "${script_hash}")
file(WRITE "${OUTPUT}" "${code}")
