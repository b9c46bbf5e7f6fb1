#pragma once

#include "core/base/Progress.h"
#include "core/base/Source.h"

#include <chrono>
#include <optional>

namespace tracemend {

/// The program that runs Graphviz, beside this one or where it is installed; nothing in a build without Graphviz.
/// TRACEMEND_LAYOUT_HELPER names another.
std::optional<Path> findLayoutHelper();

/// Lays out DOT text, and returns it in one of Graphviz's output formats. Graphviz is not thread-safe, cannot be
/// cancelled and may abort, so it runs in a process of its own. Throws Failure if that is absent, dies or runs out
/// of time, and kills it on cancellation.
std::string runLayout(const std::string& dot, const std::string& format, std::chrono::milliseconds limit,
                      const Progress& progress);

} // namespace tracemend
