#include "core/job/Analysis.h"

namespace tracemend {

AnalysisPtr analyse(std::shared_ptr<const Trace> trace, const Repairs& repairs, const AnalysisPtr& earlier,
                    Progress& progress, const Graph* untrimmed)
{
    Repairs own = repairsOfRank(repairs, trace->rank);
    if (earlier && earlier->model.repairs == own)
        return earlier;
    Model model =
        buildModel(std::move(trace), std::move(own), earlier ? &earlier->model : nullptr, progress, untrimmed);
    progress.check();
    Census census =
        earlier ? updateCensus(model.state, earlier->model.state, earlier->census) : takeCensus(model.state);
    auto summary = std::make_shared<const RankSummary>(diagnose(model, census));
    return std::make_shared<const Analysis>(Analysis{std::move(model), std::move(census), std::move(summary)});
}

bool takeSuggestions(const Problems& problems, Repairs& repairs)
{
    const auto known = static_cast<std::ptrdiff_t>(repairs.size());
    for (const Problem& problem : problems) {
        for (const Repair& repair : problem.suggestion.repairs) {
            if (problem.suggestion.automatic && std::count(repairs.begin(), repairs.begin() + known, repair) == 0)
                repairs.push_back(repair);
        }
    }
    return std::ssize(repairs) > known;
}

AnalysisPtr fixAutomatically(AnalysisPtr analysis, Repairs& repairs, Progress& progress)
{
    constexpr int mostRounds = 16;
    for (int round = 0; round < mostRounds && takeSuggestions(analysis->summary->problems, repairs); ++round) {
        std::shared_ptr<const Trace> trace = analysis->model.trace;
        analysis.reset(); // two graphs at once would double the peak
        analysis = analyse(std::move(trace), repairs, nullptr, progress);
    }
    return analysis;
}

} // namespace tracemend
