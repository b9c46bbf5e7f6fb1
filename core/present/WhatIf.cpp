#include "core/present/WhatIf.h"
#include "core/base/Format.h"
#include "core/present/Spans.h"
#include "core/replay/Scheduler.h"

namespace tracemend {
namespace {

/// Gives a recorded time on one thread its predicted time, in proportion between the nodes around it.
class TimeMap {
public:
    void add(Nanos recorded, Nanos predicted)
    {
        if (m_points.empty() || recorded >= m_points.back().first)
            m_points.emplace_back(recorded, predicted);
    }

    Nanos operator()(Nanos recorded) const
    {
        const auto after = std::ranges::lower_bound(m_points, recorded, {}, &std::pair<Nanos, Nanos>::first);
        if (after == m_points.end())
            return m_points.back().second + recorded - m_points.back().first;
        if (after == m_points.begin())
            return after->second;
        const auto [from, predictedFrom] = *std::prev(after);
        const double share = static_cast<double>(recorded - from) / static_cast<double>(after->first - from);
        return predictedFrom + scaled(std::max<Nanos>(after->second - predictedFrom, 0), share);
    }

private:
    std::vector<std::pair<Nanos, Nanos>> m_points;
};

/// The exported ops where the run of all ranks has them. The others have no time.
std::shared_ptr<const Repaired> placeByPrediction(const Analysis& analysis, const RankReplay& replay,
                                                  const Progress& progress)
{
    const Model& model = *analysis.model;
    const Graph& graph = model.graph;
    std::unordered_map<NodeIndex, Nanos> commTimes;
    for (std::size_t comm = 0; comm < replay.commTimes.size(); ++comm)
        commTimes[analysis.summary->reduced.transfers[comm].node] = replay.commTimes[comm];
    const auto durationOf = [&](NodeIndex node) {
        const auto found = commTimes.find(node);
        return found == commTimes.end() ? graph.node(node).duration : found->second;
    };
    const Schedule run = schedule(graph, progress, durationOf);
    const Nanos origin = std::max<Nanos>(graph.begin, 0);

    auto placed = std::make_shared<Repaired>(model.state);
    for (OpIndex op{0}; op < placed->ops.size(); ++op)
        placed->ops.edit(op).start = noTime;
    ByTrack<TimeMap> maps(model.trace->tracks.size());
    graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
        const Nanos end = origin + run.ends[index];
        const Nanos start = end - durationOf(index);
        if (node.track != none && node.start != noTime) {
            maps[node.track].add(node.start, start);
            maps[node.track].add(node.start + model.recordedDuration(index), end);
        }
        if (node.role != NodeRole::Op || !model.recorded().ops[node.op].timed() || placed->ops[node.op].isRoot())
            return;
        placed->ops.edit(node.op).start = start;
        placed->ops.edit(node.op).duration = end - start;
    });

    // A node is an operator's own time, and its slice also covers what it calls and what it waits for.
    for (OpIndex index{0}; index < model.trace->eventOnlyBegin; ++index) {
        const NodeIndex node = graph.nodeOf[index];
        if (!placed->ops[index].timed() || commTimes.contains(node) || graph.node(node).start == noTime)
            continue;
        Op& op = placed->ops.edit(index);
        op.duration = std::max(op.duration, maps[graph.node(node).track](model.recorded().ops[index].end()) - op.start);
    }
    return placed;
}

PredictedStep predictedStep(const JobSteps& steps, Nanos time, Nanos hostTime)
{
    return {time, time <= hostTime + hostTime / 100 ? std::optional(steps.slowestHost) : std::nullopt};
}

ScenePtr predictedScene(const RankScene& scaledScene, const RankReplay& replay, const Progress& progress)
{
    auto scene = std::make_shared<RankScene>(scaledScene);
    scene->times = {TimeSource::Replay, placeByPrediction(*scene->analysis, replay, progress)};
    scene->timeline = layOutRows(scene->model(), scene->drawnState(), nullptr, nullptr, progress);
    // Runtime calls and Python frames are no nodes, so they have no predicted times.
    for (auto& rows : scene->timeline.byTrack)
        rows = std::make_shared<const TrackRows>(TrackRows{rows->ops});
    scene->spans = findSpans(scene->model(), scene->drawnState(), scene->roles);
    scene->markers.assign(scene->markers.size(), {});
    scene->withoutTime.clear();
    return scene;
}

} // namespace

std::vector<WhatIf> listWhatIfs(const JobDiagnostics& diagnostics)
{
    const std::map<Faster, Nanos>& steps = diagnostics.steps.predictedIfFaster;
    if (steps.empty())
        return {};
    std::vector<WhatIf> list;
    const auto add = [&](std::string_view what, std::string_view pattern, Faster faster) {
        const Nanos hostTime = diagnostics.steps.hostTime / (faster == Faster::Host ? 2 : 1);
        list.push_back({fmt::format("{} twice as fast", what),
                        {{std::string(pattern)}, 0.5},
                        predictedStep(diagnostics.steps, steps.at(faster), hostTime)});
    };
    add("The host", Selector::host, Faster::Host);
    if (std::ranges::any_of(diagnostics.ranks, [](const auto& rank) { return rank->activity.hasDevice; }))
        add("Compute", Selector::compute, Faster::Compute);
    if (std::ranges::any_of(diagnostics.ranks, [](const auto& rank) { return !rank->comms.empty(); }))
        add("Communication", Selector::communication, Faster::Communication);
    if (const auto& scale = diagnostics.stepAnalysis.withoutStraggler)
        list.push_back({fmt::format("Rank {} as quick as the others", scale->selector.ranks->first), *scale});
    return list;
}

std::string countScaled(const Document& document, const action::Scale& scale, const Progress& progress)
{
    std::size_t count = 0;
    std::vector<int> ranks;
    for (const Document::Rank& rank : document.ranks) {
        progress.check();
        if (!rank.scene || !scale.selector.covers(rank.input->rank))
            continue;
        ranks.push_back(rank.input->rank);
        for (const auto& [op, change] : applyRepairs(rank.scene->trace(), {makeScale(scale)}).overridden)
            count += rank.scene->model().scope.kept(op) ? 1 : 0;
    }
    if (ranks.empty())
        return "no rank that is open";
    return fmt::format("{} in rank{} {}", counted(count, "op"), ranks.size() > 1 ? "s" : "", rangesText(ranks));
}

Prediction predict(const Document& document, const action::Scale& scale, const std::vector<int>& shownRanks,
                   Progress& progress)
{
    Wanted wanted{document.repairs, shownRanks};
    wanted.repairs.push_back(makeScale(scale));
    const Document changed = settle(document, wanted, progress);

    const JobSteps& steps = changed.diagnostics.steps;
    Prediction prediction{std::nullopt, {"measured", "predicted"}};
    if (steps.predicted)
        prediction.step = predictedStep(steps, *steps.predicted, steps.hostTime);
    for (const RankReplay& rank : changed.diagnostics.multiRank.ranks) {
        if (prediction.step && std::ranges::count(shownRanks, rank.rank) > 0)
            prediction.run.ranks.push_back({predictedScene(*changed.scene(rank.rank), rank, progress), rank.rank});
    }
    return prediction;
}

} // namespace tracemend
