set(script ${PROJECT_SOURCE_DIR}/resources/tracemend_capture.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} capture_script)
file(CONFIGURE OUTPUT generated/CaptureScript.h @ONLY
     CONTENT "#pragma once\ninline constexpr const char* captureScript = R\"python(@capture_script@)python\";\n")

add_library(tracemend_commands STATIC cli/Arguments.cpp cli/Commands.cpp)
target_include_directories(tracemend_commands SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(tracemend_commands PUBLIC tracemend_core PRIVATE CLI11::CLI11)

add_executable(tracemend-cli cli/main.cpp)
target_link_libraries(tracemend-cli PRIVATE tracemend_commands)
install(TARGETS tracemend-cli)

if(TRACEMEND_WINDOW)
    add_executable(tracemend-layout layout/main.cpp)
    target_link_libraries(tracemend-layout PRIVATE PkgConfig::graphviz)
    install(TARGETS tracemend-layout DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tracemend)
endif()
