find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(simdjson REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

# Protobuf 22 and later bring their own package, which also links Abseil. Debian's has only CMake's module.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
    find_package(Protobuf REQUIRED)
endif()

if(TRACEMEND_WINDOW)
    find_package(Qt6 6.4 QUIET COMPONENTS Widgets Svg)
    pkg_check_modules(graphviz IMPORTED_TARGET libgvc libcgraph)
    if(NOT Qt6_FOUND OR NOT graphviz_FOUND)
        message(FATAL_ERROR "The window needs Qt 6.4 or later (Widgets, Svg) and Graphviz. "
                            "Install them, or build the command line alone with -DTRACEMEND_WINDOW=OFF.")
    endif()
endif()
