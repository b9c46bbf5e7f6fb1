# docs/problems.md has one section for each kind in the catalogue, in its order, and each opens with its severity.
file(READ ${ROOT}/core/diagnose/Problem.cpp source)
string(REGEX MATCHALL "{\"[a-z-]+\",[ \n]+Severity::[A-Za-z]+" catalogued "${source}")
list(TRANSFORM catalogued REPLACE "{\"([a-z-]+)\",[ \n]+Severity::" "\\1 ")

file(READ ${ROOT}/docs/problems.md page)
string(REGEX MATCHALL "\n## `[^`]+`\n\n[A-Za-z]+" documented "${page}")
list(TRANSFORM documented REPLACE "\n## `([^`]+)`\n\n" "\\1 ")

if(NOT catalogued)
    message(FATAL_ERROR "Found no catalogue in core/diagnose/Problem.cpp")
endif()
foreach(expected found IN ZIP_LISTS catalogued documented)
    if(NOT "${expected}" STREQUAL "${found}")
        message(FATAL_ERROR "The catalogue has \"${expected}\" where docs/problems.md has \"${found}\"")
    endif()
endforeach()
