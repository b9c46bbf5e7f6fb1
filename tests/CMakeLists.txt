find_package(Qt6 REQUIRED COMPONENTS Test)

# Makes one program of several suites, and of each suite a test GROUP/SUITE. The sources are compiled a few at a time,
# so two of one program must not use the same private name.
function(add_test_program program group)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "LABEL" "SUITES;SOURCES;LIBRARIES")
    list(TRANSFORM arg_SUITES APPEND .cpp OUTPUT_VARIABLE suite_sources)
    add_executable(${program} ${arg_SOURCES} ${suite_sources})
    set_target_properties(${program} PROPERTIES AUTOMOC ON UNITY_BUILD ${TRACEMEND_UNITY} UNITY_BUILD_BATCH_SIZE 10)
    target_link_libraries(${program} PRIVATE ${arg_LIBRARIES})
    # Optimising the suites would take longer than running them.
    target_compile_options(${program} PRIVATE -O0)
    foreach(suite IN LISTS arg_SUITES)
        add_test(NAME ${group}/${suite} COMMAND ${program} ${suite})
        set_tests_properties(${group}/${suite} PROPERTIES
            LABELS "${arg_LABEL}" SKIP_REGULAR_EXPRESSION "SKIP +: ${suite}::initTestCase")
    endforeach()
endfunction()

add_subdirectory(core)
add_subdirectory(docs)
add_subdirectory(golden)
add_subdirectory(io)
add_subdirectory(python)
if(TRACEMEND_WINDOW)
    add_subdirectory(views)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
