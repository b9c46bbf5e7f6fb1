find_package(Qt6 REQUIRED COMPONENTS Test)

# Builds the suites that have the label `quick`, which CI also runs under the sanitizers. Each adds itself.
add_custom_target(quick-tests)

add_subdirectory(core)
add_subdirectory(docs)
add_subdirectory(golden)
add_subdirectory(io)
add_subdirectory(python)
if(TRACEMEND_WINDOW)
    add_subdirectory(views)
    add_subdirectory(bench)
endif()
