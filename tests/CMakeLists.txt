find_package(Qt6 REQUIRED COMPONENTS Test)

add_subdirectory(core)
add_subdirectory(docs)
add_subdirectory(golden)
add_subdirectory(io)
add_subdirectory(views)
add_subdirectory(bench)
