#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tracemend::test {

/// One line of a scenario, `KIND [START..END] [NAME] [KEY=VALUE...]`, with the lines that are indented under it.
/// A scenario is a synthetic trace in a few lines of text. README.md lists the kinds and their keys.
struct ScenarioLine {
    int number = 0;
    std::string kind;
    int start = 0; ///< In microseconds.
    int end = 0;
    std::string name;
    std::map<std::string, std::string> keys;
    std::vector<ScenarioLine> children;

    bool has(const std::string& key) const { return keys.contains(key); }
    std::string text(const std::string& key, const std::string& otherwise = {}) const;
    int integer(const std::string& key, int otherwise) const;
    /// Throws std::runtime_error with the number of the line.
    [[noreturn]] void fail(const std::string& why) const;
};

/// Returns the lines that are not indented. Throws std::runtime_error for an unknown kind or key, or a bad time.
std::vector<ScenarioLine> readScenario(const std::filesystem::path& file);

} // namespace tracemend::test
