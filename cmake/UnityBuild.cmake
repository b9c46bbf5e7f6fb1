# Compiles the sources of each folder as one unit. Most of the time for a small source goes into the templates of its
# headers, so this is several times as quick. Two sources of one folder must not use the same private name.
option(TRACEMEND_UNITY "Compile each folder as one unit" ON)

function(compile_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${TRACEMEND_UNITY} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()
