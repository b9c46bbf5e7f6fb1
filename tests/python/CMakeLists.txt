find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
    add_test(NAME python COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py)
    set_tests_properties(python PROPERTIES ENVIRONMENT
        "PYTHONPATH=${PROJECT_SOURCE_DIR}/python;TRACEMEND_CLI=$<TARGET_FILE:tracemend-cli>")
endif()
