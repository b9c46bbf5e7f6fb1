file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tracemend_core STATIC ${sources})
target_include_directories(tracemend_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tracemend_core PUBLIC TRACEMEND_VERSION="${PROJECT_VERSION}")
target_link_libraries(tracemend_core
    PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
    PRIVATE tracemend_proto simdjson::simdjson PkgConfig::isal)
compile_by_folder(tracemend_core)

# Without Qt among its libraries, the core cannot find a Qt header either.
get_target_property(libraries tracemend_core LINK_LIBRARIES)
if(libraries MATCHES "Qt")
    message(FATAL_ERROR "core must not link Qt")
endif()

file(RELATIVE_PATH helper_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/tracemend)
target_compile_definitions(tracemend_core PRIVATE TRACEMEND_HELPER_DIR="${helper_dir}")
