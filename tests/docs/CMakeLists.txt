add_test(NAME docs/problems
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckProblems.cmake)

add_test(NAME docs/commands
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run-commands ${PROJECT_SOURCE_DIR}/docs $<TARGET_FILE_DIR:tracemend-cli>)
set_tests_properties(docs/commands PROPERTIES SKIP_RETURN_CODE 77)
