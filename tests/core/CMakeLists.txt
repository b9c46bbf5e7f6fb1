add_library(tracemend_core_test_support STATIC support/Cli.cpp support/Corpus.cpp support/Document.cpp support/Et.cpp
    support/Exports.cpp support/Laws.cpp support/Predictions.cpp support/RandomRepairs.cpp support/Runs.cpp)
target_link_libraries(tracemend_core_test_support PUBLIC tracemend_commands Qt6::Test PRIVATE tracemend_proto)
target_compile_definitions(tracemend_core_test_support PUBLIC
    TRACEMEND_CORPUS="${PROJECT_SOURCE_DIR}/../shared"
    TRACEMEND_TESTS="${PROJECT_SOURCE_DIR}/tests"
    TRACEMEND_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
# Optimising the suites would take longer than running them.
target_compile_options(tracemend_core_test_support PUBLIC -O0)
compile_by_folder(tracemend_core_test_support)

# CI runs those with the label `quick` again under AddressSanitizer, and `threads` under ThreadSanitizer.
add_test_program(quick-tests core LABEL quick SOURCES ../Main.cpp LIBRARIES tracemend_core_test_support
    SUITES CancelTest DiagnoseTest GraphTest LinkTest SchedulerTest)
add_test_program(thread-tests core LABEL threads SOURCES ../Main.cpp LIBRARIES tracemend_core_test_support
    SUITES ThreadsTest)
add_test_program(core-tests core SOURCES ../Main.cpp LIBRARIES tracemend_core_test_support
    SUITES CallTreeTest CommTest CorpusLawsTest CorpusTest DiffTest ExportTest FilesTest GpuJobsTest
        HardwareTest MultiRankTest OutputsTest PartialReadingTest PredictionTest RanksTest RebuildTest RecordingsTest
        RepairTest ReportTest SimulatorTest StepTest TrimTest UnknownWorkTest WaitsTest)
