#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracemend {

/// Chooses ops by name, so that a repair fits any capture of a program.
struct Selector {
    std::string pattern;                      ///< A shell pattern.
    std::optional<std::pair<int, int>> ranks; ///< First and last. With none, all ranks.

    /// For a scale, these patterns stand for all work of a kind.
    static constexpr std::string_view host = ":host";
    static constexpr std::string_view compute = ":compute"; ///< All device work but communication.
    static constexpr std::string_view communication = ":communication";

    /// "work::*", "work::*@1" or "work::*@0-3". Throws Failure if the pattern is empty.
    static Selector parse(std::string_view text);
    /// The pattern that matches a name and no other.
    static std::string patternOf(std::string_view name);

    std::string text() const;
    bool covers(int rank) const { return !ranks || (rank >= ranks->first && rank <= ranks->second); }
    bool operator==(const Selector&) const = default;
};

} // namespace tracemend
