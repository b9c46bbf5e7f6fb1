add_library(tracemend_core_test_support STATIC support/Cli.cpp support/Corpus.cpp support/Document.cpp support/Et.cpp
    support/Exports.cpp support/RandomRepairs.cpp support/Runs.cpp)
target_link_libraries(tracemend_core_test_support PUBLIC tracemend_commands Qt6::Test PRIVATE tracemend_proto)
target_compile_definitions(tracemend_core_test_support PUBLIC
    TRACEMEND_CORPUS="${PROJECT_SOURCE_DIR}/../shared"
    TRACEMEND_TESTS="${PROJECT_SOURCE_DIR}/tests"
    TRACEMEND_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
# Optimising the suites would take longer than running them.
target_compile_options(tracemend_core_test_support PUBLIC -O0)
compile_by_folder(tracemend_core_test_support)

add_custom_target(core-tests)
foreach(name LinkTest DiagnoseTest GraphTest RepairTest ResumeTest CancelTest RanksTest ExportTest
        CommTest CallTreeTest WaitsTest MultiRankTest PredictionTest FilesTest TrimTest SimulatorTest RecordingsTest CorpusTest)
    add_executable(${name} ${name}.cpp)
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    target_link_libraries(${name} PRIVATE tracemend_core_test_support)
    add_test(NAME core/${name} COMMAND ${name})
    set_tests_properties(core/${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIP +: ${name}::initTestCase")
    add_dependencies(core-tests ${name})
endforeach()

foreach(name LinkTest DiagnoseTest GraphTest CancelTest)
    set_tests_properties(core/${name} PROPERTIES LABELS quick)
    add_dependencies(quick-tests ${name})
endforeach()
