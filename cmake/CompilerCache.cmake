# Compiles through ccache where it is installed. To build without it, set CMAKE_CXX_COMPILER_LAUNCHER to nothing.
find_program(TRACEMEND_CCACHE ccache)
if(TRACEMEND_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER env
        # With relative paths, clones in different folders share their results.
        CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
        # The first two let ccache handle precompiled headers, and the others headers that were only just generated.
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
        ${TRACEMEND_CCACHE})
    if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
        # Clang would reject a cached precompiled header for the times of the files in it.
        add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
    endif()
endif()
