#include "tests/core/support/Laws.h"

#include "tests/core/support/Exports.h"

#include <fmt/format.h>

namespace tracemend::test {
namespace {

Json run(Strings arguments, const Strings& options)
{
    arguments.insert(arguments.end(), options.begin(), options.end());
    arguments.emplace_back("--json");
    const Outcome outcome = runCli(arguments);
    return outcome.status == 0 ? outcome.json() : Json();
}

/// Of hundreds, those at the ends and one between stand for all.
Strings iterationsOf(const std::string& capture, const Strings& options)
{
    const Json report = run({"check", capture}, options);
    std::size_t count = report.is_null() ? 0 : npos;
    for (const Json& rank : member(report, "ranks"))
        count = std::min(count, rank["iterations"].size());
    Strings numbers;
    for (std::size_t at = 0; at < count; ++at) {
        if (at < 6 || at + 2 >= count || at == count / 2)
            numbers.push_back(std::to_string(at));
    }
    return numbers;
}

std::string firstDifferenceOf(const Et& expected, const Et& actual)
{
    const auto textOf = [](const ExportedNode& node) {
        return jsonText({node.id, node.name, node.dataDeps, node.start, node.duration, node.attributes});
    };
    const auto [one, other] = std::ranges::mismatch(expected.nodes, actual.nodes, {}, textOf, textOf);
    if (one == expected.nodes.end() || other == actual.nodes.end())
        return "the ETs differ in their metadata, their arguments or their length";
    return fmt::format("{} has become {}", textOf(*one), textOf(*other));
}

std::string differenceOf(const Json& expected, const Json& actual)
{
    if (member(actual, "written").size() != expected["written"].size())
        return "other files are written";
    for (std::size_t at = 0; at < expected["written"].size(); ++at) {
        const Path one = textOf(expected["written"][at]);
        const Path other = textOf(actual["written"][at]);
        if (readFile(one) != readFile(other))
            return firstDifferenceOf(Et::read(one), Et::read(other));
    }
    // A trim leaves out an unlinked kernel as the export does, so its step can no longer end with that kernel.
    if (contains(jsonText(expected["ranks"]), "unlinked-kernel"))
        return "";
    return member(expected["step"], "each_us") == member(actual["step"], "each_us") ? "" : "the step times differ";
}

} // namespace

std::string compareWithTrimmed(const std::string& capture, const Strings& options)
{
    for (const std::string& kept : iterationsOf(capture, options)) {
        const Scratch out;
        const Json direct = run({"export", capture, "--iterations", kept, "-o", out / "direct"}, options);
        if (direct.is_null())
            continue;
        const Json trim = run({"trim", capture, "--iterations", kept, "-o", out / "trimmed"}, options);
        if (contains(jsonText(member(trim, "notes")), "its export can differ"))
            continue;
        if (const std::string difference =
                differenceOf(direct, run({"export", out / "trimmed", "-o", out / "again"}, {}));
            !difference.empty())
            return fmt::format("{} in iteration {} of {}", difference, kept, capture);
    }
    return "";
}

std::string compareWithPartial(const std::string& capture, int& partialReadings, const Strings& options)
{
    const PartialReading anySize;
    const Strings iterations = iterationsOf(capture, options);
    for (const std::string& kept : iterations.size() > 1 ? iterations : Strings()) {
        const Scratch out;
        const Json whole = run({"export", capture, "--iterations", kept, "--whole", "-o", out / "whole"}, options);
        if (whole.is_null())
            continue;
        const Json part = run({"export", capture, "--iterations", kept, "-o", out / "part"}, options);
        if (const std::string difference = differenceOf(whole, part); !difference.empty())
            return fmt::format("{} in iteration {} of {}", difference, kept, capture);
        partialReadings += part["ranks"][0]["iterations_read"].is_null() ? 0 : 1;
    }
    return "";
}

} // namespace tracemend::test
