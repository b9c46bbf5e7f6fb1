# cmake --preset fuzz && cmake --build build/fuzz --target fuzzers
# build/fuzz/bin/fuzz-seeds out/corpus
# build/fuzz/bin/fuzz-host -max_len=20000 -max_total_time=600 -timeout=60 out/corpus/host

add_library(tracemend_fuzz_readers STATIC Readers.cpp)
target_link_libraries(tracemend_fuzz_readers PUBLIC tracemend_core PRIVATE simdjson::simdjson)

add_executable(fuzz-seeds WriteSeeds.cpp)
target_link_libraries(fuzz-seeds PRIVATE tracemend_fuzz_readers)

add_library(tracemend_fuzz_entry OBJECT Entry.cpp)
target_link_libraries(tracemend_fuzz_entry PUBLIC tracemend_fuzz_readers)

add_custom_target(fuzzers DEPENDS fuzz-seeds)
foreach(reader records host device linked et repairs)
    file(CONFIGURE OUTPUT ${reader}.cpp CONTENT "extern const char* const fuzzedReader = \"${reader}\";\n")
    add_executable(fuzz-${reader} ${CMAKE_CURRENT_BINARY_DIR}/${reader}.cpp)
    target_link_libraries(fuzz-${reader} PRIVATE tracemend_fuzz_entry)
    target_link_options(fuzz-${reader} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${reader})
endforeach()
