add_test_program(golden-tests golden LABEL quick SOURCES ../Main.cpp Describe.cpp Scenario.cpp ScenarioTraces.cpp
    LIBRARIES tracemend_core Qt6::Test SUITES GoldenTest)
target_compile_definitions(golden-tests PRIVATE TRACEMEND_GOLDEN_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
