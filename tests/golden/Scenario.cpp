#include "tests/golden/Scenario.h"

#include "core/base/Numbers.h"

#include <charconv>
#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>

namespace tracemend::test {
namespace {

struct Syntax {
    bool timed = false;
    std::set<std::string> keys;
};

const std::map<std::string, Syntax> syntaxOfKind = {
    {"rank", {false, {"world", "ids"}}},
    {"thread", {false, {}}},
    {"trim", {false, {}}},
    {"op", {true, {"only", "thread", "seq", "bytes", "peer"}}},
    {"comm", {true, {"seq", "bytes", "peer", "group"}}},
    {"call", {true, {}}},
    {"sync", {false, {"stream", "on", "record"}}},
    {"kernel", {true, {"stream", "link", "repeat"}}},
    {"copy", {true, {"stream"}}},
    {"memset", {true, {"stream"}}},
};

int parseInteger(const ScenarioLine& line, const std::string& text)
{
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
        line.fail("\"" + text + "\" is not a whole number");
    return value;
}

void parseTimes(ScenarioLine& line, const std::string& word)
{
    const std::size_t dots = word.find("..");
    if (dots == std::string::npos)
        line.fail(line.kind + " needs START..END");
    line.start = parseInteger(line, word.substr(0, dots));
    line.end = parseInteger(line, word.substr(dots + 2));
}

ScenarioLine parseLine(const std::string& text, int number)
{
    ScenarioLine line;
    line.number = number;
    std::istringstream words(text);
    words >> line.kind;
    const auto syntax = syntaxOfKind.find(line.kind);
    if (syntax == syntaxOfKind.end())
        line.fail("there is no kind \"" + line.kind + "\"");
    std::string word;
    if (syntax->second.timed) {
        words >> word;
        parseTimes(line, word);
    }
    while (words >> std::quoted(word)) {
        const std::size_t equals = word.find('=');
        if (equals == std::string::npos && line.name.empty())
            line.name = word;
        else if (equals != std::string::npos && syntax->second.keys.contains(word.substr(0, equals)))
            line.keys[word.substr(0, equals)] = word.substr(equals + 1);
        else
            line.fail(line.kind + " does not take \"" + word + "\"");
    }
    return line;
}

} // namespace

std::string ScenarioLine::text(const std::string& key, const std::string& otherwise) const
{
    return has(key) ? keys.at(key) : otherwise;
}

int ScenarioLine::integer(const std::string& key, int otherwise) const
{
    return has(key) ? parseInteger(*this, keys.at(key)) : otherwise;
}

void ScenarioLine::fail(const std::string& why) const
{
    throw std::runtime_error("line " + std::to_string(number) + " of the scenario: " + why);
}

std::vector<ScenarioLine> readScenario(const std::filesystem::path& file)
{
    std::vector<ScenarioLine> lines;
    std::ifstream input(file);
    std::string text;
    for (int number = 1; std::getline(input, text); ++number) {
        const std::size_t indent = text.find_first_not_of(' ');
        if (indent == std::string::npos || text[indent] == '#')
            continue;
        const ScenarioLine line = parseLine(text, number);
        std::vector<ScenarioLine>* siblings = &lines;
        for (std::size_t depth = 0; depth < indent; depth += 2) {
            if (siblings->empty() || indent % 2 != 0)
                line.fail("indent by two spaces a level");
            siblings = &siblings->back().children;
        }
        siblings->push_back(line);
    }
    return lines;
}

} // namespace tracemend::test
