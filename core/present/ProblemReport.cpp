#include "core/present/ProblemReport.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/diagnose/Dump.h"

#include <fmt/format.h>

namespace tracemend {

ProblemReport::ProblemReport(AnalysisPtr analysis, Problem problem, std::size_t dumpsInPart)
    : m_analysis(std::move(analysis)), m_problem(std::move(problem)), m_dumpsInPart(dumpsInPart)
{
}

std::size_t ProblemReport::findingCount() const
{
    std::size_t count = m_problem.cycles.empty() ? m_problem.locations.size() : 0;
    for (const Index cycle : m_problem.cycles)
        count += m_analysis->model->cycles[cycle].shortestLoop.size();
    return count;
}

std::size_t ProblemReport::partCount() const
{
    return (std::max<std::size_t>({1, m_problem.ops.size(), findingCount()}) - 1) / m_dumpsInPart + 1;
}

std::string ProblemReport::heading() const
{
    std::string text = fmt::format("Tracemend {}, rank {}\n{} [{}] {}\n", TRACEMEND_VERSION, m_problem.rank,
                                   describe(m_problem.severity), m_problem.kindName(), m_problem.message());
    for (const InputIdentity& input : m_analysis->summary->inputs)
        text += fmt::format("Input: {}, {}\n", input.name, counted(input.fingerprint.bytes, "byte"));
    return text;
}

/// The edges of a cycle's shortest loop, or else the places in the files.
std::string ProblemReport::findings(std::size_t part) const
{
    const Model& model = *m_analysis->model;
    std::string text;
    std::size_t toSkip = part * m_dumpsInPart;
    std::size_t toTake = m_dumpsInPart;
    const auto shareOf = [&](const auto& lines) {
        const std::size_t skipped = std::min(toSkip, lines.size());
        const std::size_t taken = std::min(toTake, lines.size() - skipped);
        toSkip -= skipped;
        toTake -= taken;
        return std::span(lines).subspan(skipped, taken);
    };
    for (const Index cycle : m_problem.cycles) {
        const std::vector<OpDependency>& loop = model.cycles[cycle].shortestLoop;
        for (const OpDependency& edge : shareOf(loop))
            text += fmt::format("{}  {} -> {}  [{}, {}]\n", &edge == loop.data() ? "\nShortest loop:\n" : "",
                                opLabel(*model.trace, edge.from), opLabel(*model.trace, edge.to), describe(edge.kind),
                                describe(edge.origin));
    }
    if (m_problem.cycles.empty()) {
        for (const auto& location : shareOf(m_problem.locations))
            text += fmt::format("At {}, byte {}: {}\n", location.file, location.offset, location.note);
    }
    return text;
}

std::string ProblemReport::dumps(std::size_t part, const Progress& progress) const
{
    const Model& model = *m_analysis->model;
    const std::vector<OpIndex>& ops = m_problem.ops;
    std::string text;
    for (std::size_t at = part * m_dumpsInPart; at < std::min(ops.size(), (part + 1) * m_dumpsInPart); ++at) {
        progress.check();
        text += fmt::format("\n--- {} of {}: {}\n", at + 1, ops.size(), opLabel(*model.trace, ops[at]));
        const Json dump = dumpFields(model, ops[at]);
        for (const auto& field : dump.items())
            text += fmt::format("{}: {}\n", field.key(), jsonText(field.value()));
    }
    return text;
}

ProblemReport::Part ProblemReport::part(std::size_t number, const Progress& progress) const
{
    return {number, heading() + findings(number) + dumps(number, progress)};
}

std::optional<ProblemReport::Part> ProblemReport::find(std::string_view text, std::size_t after,
                                                       const Progress& progress) const
{
    const std::string wanted = lowerCase(text);
    const std::size_t count = partCount();
    for (std::size_t step = 1; step <= count; ++step) {
        if (Part next = part((after + step) % count, progress); contains(lowerCase(next.text), wanted))
            return next;
    }
    return std::nullopt;
}

void ProblemReport::write(OutputFile& file, const Progress& progress) const
{
    const std::size_t count = partCount();
    file.write(heading());
    for (std::size_t number = 0; number < count; ++number)
        file.write(findings(number));
    for (std::size_t number = 0; number < count; ++number)
        file.write(dumps(number, progress));
}

} // namespace tracemend
