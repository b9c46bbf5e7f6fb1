add_executable(core-bench CoreBench.cpp)
target_link_libraries(core-bench PRIVATE tracemend_core simdjson::simdjson)

add_executable(window-bench WindowBench.cpp)
target_link_libraries(window-bench PRIVATE tracemend_window Qt6::Test)
add_dependencies(window-bench tracemend-layout)
