#include "core/job/Analysis.h"

#include "core/import/read/LoadTrace.h"

namespace tracemend {

AnalysisPtr analyse(std::shared_ptr<const Trace> trace, const Repairs& repairs, const AnalysisPtr& earlier,
                    Progress& progress, const Model* untrimmed, const TransferTimes& transfers)
{
    Repairs own = repairsOfRank(repairs, trace->rank);
    if (earlier && earlier->model->repairs == own && earlier->model->transfers == transfers)
        return earlier;
    std::vector<const Model*> models{earlier ? earlier->model.get() : nullptr, untrimmed};
    std::erase(models, nullptr);
    auto model =
        std::make_shared<const Model>(buildModel(std::move(trace), std::move(own), models, progress, transfers));
    progress.check();
    auto summary = std::make_shared<const RankSummary>(diagnose(*model));
    return std::make_shared<const Analysis>(Analysis{std::move(model), nullptr, std::move(summary)});
}

AnalysisPtr withReplay(const AnalysisPtr& analysis, const Progress& progress)
{
    if (analysis->replay)
        return analysis;
    auto replay = std::make_shared<const Replay>(replayModel(*analysis->model, progress));
    auto summary =
        std::make_shared<const RankSummary>(addReplay(*analysis->summary, *analysis->model, *replay, progress));
    return std::make_shared<const Analysis>(Analysis{analysis->model, std::move(replay), std::move(summary)});
}

bool takeSuggestions(const Problems& problems, Repairs& repairs)
{
    const auto known = std::ssize(repairs);
    for (const Problem& problem : problems) {
        if (problem.kind == ProblemKind::TruncatedFile)
            continue;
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
        std::shared_ptr<const Trace> trace = analysis->model->trace;
        const TransferTimes transfers = analysis->model->transfers;
        analysis.reset(); // two graphs at once would double the peak
        analysis = analyse(std::move(trace), repairs, nullptr, progress, nullptr, transfers);
    }
    return analysis;
}

AnalysisPtr openRank(const RankInput& input, RepairsFile& repairs, const RankOptions& options, Progress& progress)
{
    std::shared_ptr<const Trace> trace = options.earlier ? options.earlier->model->trace : nullptr;
    const bool suffices = trace && (!trace->excerpt || (options.part && trace->excerpt->answers(*options.part)));
    if (!suffices)
        trace = options.part ? loadPart(input, *options.part, trace.get(), progress) : loadTrace(input, progress);
    repairs.checkMadeFor(input.rank, identitiesOf(*trace));
    repairs.inputs[input.rank] = identitiesOf(*trace);

    AnalysisPtr analysis = analyse(std::move(trace), repairs.repairs, suffices ? options.earlier : nullptr, progress,
                                   suffices ? options.untrimmed : nullptr, options.transfers);
    // A repair may reach beyond the part that was read.
    if (analysis->model->trace->excerpt && !analysis->model->state.skipped.empty())
        analysis = analyse(loadTrace(input, progress), repairs.repairs, nullptr, progress, nullptr, options.transfers);
    if (options.autoFix)
        analysis = fixAutomatically(std::move(analysis), repairs.repairs, progress);
    return options.replay ? withReplay(analysis, progress) : analysis;
}

} // namespace tracemend
