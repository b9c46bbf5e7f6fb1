add_executable(GoldenTest GoldenTest.cpp Describe.cpp Scenario.cpp ScenarioTraces.cpp)
set_target_properties(GoldenTest PROPERTIES AUTOMOC ON)
target_link_libraries(GoldenTest PRIVATE tracemend_core Qt6::Test)
target_compile_definitions(GoldenTest PRIVATE TRACEMEND_GOLDEN_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
# Optimising the suite would take longer than running it.
target_compile_options(GoldenTest PRIVATE -O0)

compile_by_folder(GoldenTest)

add_test(NAME golden COMMAND GoldenTest)
set_tests_properties(golden PROPERTIES LABELS quick)
add_dependencies(quick-tests GoldenTest)
