#pragma once

#include "core/base/Text.h"

#include <string_view>

namespace tracemend {

/// An annotation that marks the iterations unless the user chooses another.
struct StepMark {
    std::string_view prefix;
    std::string_view infix; ///< What the name must also have.
    bool closes = false;    ///< It ends an iteration. All others open one.

    bool matches(std::string_view name) const { return name.starts_with(prefix) && contains(name, infix); }
};

/// The first that a trace has counts. After PyTorch's own come vLLM's three and SGLang's.
inline constexpr StepMark defaultStepMarks[] = {
    {"ProfilerStep#"}, {"enumerate(DataLoader)#"},   {"execute_context_"}, {"execute_new_"}, {"execute_", "_context_"},
    {"step["},         {"Optimizer.step#", "", true}};

} // namespace tracemend
