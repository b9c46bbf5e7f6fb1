set(script ${PROJECT_SOURCE_DIR}/resources/tracemend_capture.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} capture_script)
file(CONFIGURE OUTPUT generated/CaptureScript.h @ONLY
     CONTENT "#pragma once\ninline constexpr const char* captureScript = R\"python(@capture_script@)python\";\n")

add_library(tracemend_commands STATIC cli/Arguments.cpp cli/Commands.cpp cli/Rules.cpp)
target_include_directories(tracemend_commands SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(tracemend_commands PUBLIC tracemend_core PRIVATE CLI11::CLI11)
# CLI11 is slow to optimise. With -O0, though, the linker would give `core` unoptimised copies of what both use.
target_compile_options(tracemend_commands PRIVATE $<$<CONFIG:Release>:-O1>)
compile_by_folder(tracemend_commands)

add_executable(tracemend-cli cli/main.cpp)
target_link_libraries(tracemend-cli PRIVATE tracemend_commands)
install(TARGETS tracemend-cli)

if(TRACEMEND_WINDOW)
    add_executable(tracemend-layout layout/main.cpp)
    target_link_libraries(tracemend-layout PRIVATE PkgConfig::graphviz)
    install(TARGETS tracemend-layout DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tracemend)

    add_library(tracemend_window STATIC window/MainWindow.h window/MainWindow.cpp window/Menus.cpp
                window/Panels.cpp)
    compile_by_folder(tracemend_window)
    file(GLOB manual CONFIGURE_DEPENDS ../docs/*.md ../docs/images/*.png)
    qt_add_resources(tracemend_window manual PREFIX / BASE ${PROJECT_SOURCE_DIR} FILES ${manual})
    set_target_properties(tracemend_window PROPERTIES AUTOMOC ON)
    target_link_libraries(tracemend_window PUBLIC tracemend_views)

    add_executable(tracemend window/main.cpp)
    qt_add_resources(tracemend icon PREFIX / BASE ../resources FILES ../resources/tracemend.svg)
    target_link_libraries(tracemend PRIVATE tracemend_window)
    add_dependencies(tracemend tracemend-layout)
    install(TARGETS tracemend)
endif()
