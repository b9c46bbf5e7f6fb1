#pragma once

namespace tracemend {

/// Throws std::logic_error, so that the job stops with a message and the user's repairs survive.
[[noreturn]] void failAssertion(const char* condition, const char* file, int line);

} // namespace tracemend

/// States an invariant of our own code, and is checked in every build. A fault of the input is a Problem instead.
#define TRACEMEND_ASSERT(condition)                                                                                    \
    ((condition) ? void() : tracemend::failAssertion(#condition, __FILE_NAME__, __LINE__))
/// Follows a switch that has a case for every value.
#define TRACEMEND_UNREACHABLE() tracemend::failAssertion("unreachable", __FILE_NAME__, __LINE__)
