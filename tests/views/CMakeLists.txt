add_test_program(window-tests window SOURCES Main.cpp WindowSuite.h
    LIBRARIES tracemend_window tracemend_core_test_support
    SUITES EditingTest GpuViewsTest InspectionTest LargeCaptureTest QuestionsTest TimelineTest WindowTest WorkerTest)
add_dependencies(window-tests tracemend-layout)
get_directory_property(window_tests TESTS)
set_tests_properties(${window_tests} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
