#include "core/present/RankScene.h"

#include "core/base/Parallel.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

void describeTrim(RankScene& scene)
{
    const Model& model = scene.model();
    const Trim& trim = model.state.trim;
    const std::vector<Iteration>& iterations = model.iterations->list;
    scene.keptTimes = trim.times;
    if (trim.iterations && iterations[trim.iterations->first].begin != noTime &&
        iterations[trim.iterations->second].end != noTime)
        scene.keptTimes = {iterations[trim.iterations->first].begin, iterations[trim.iterations->second].end};
    for (OpIndex op = model.trace->deviceBegin; op < model.state.ops.size() && scene.keptTimes; ++op) {
        if (model.scope.kept(op) && scene.op(op).end() > scene.keptTimes->second) {
            ++scene.spillingOps;
            scene.marks[op] = std::max(scene.marks[op], Mark::Spills);
        }
    }
    const Graph& graph = *scene.untrimmed;
    std::set<OpEdge> cut;
    graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge> edges) {
        const OpIndex to = node.opReached();
        if (to == none || !model.scope.kept(to))
            return;
        for (const Edge& edge : edges) {
            if (const OpIndex from = graph.node(edge.from).op; from != none && model.scope.fates[from] == Fate::Trimmed)
                cut.emplace(from, to);
        }
    });
    scene.cutEdges = static_cast<Index>(cut.size());
}

void placeMarkers(RankScene& scene)
{
    const Trace& trace = scene.trace();
    scene.markers.resize(trace.lanes.size());
    bool anyUntimed = false;
    for (OpIndex index = 0; index < scene.marks.size(); ++index) {
        if (scene.marks[index] == Mark::None)
            continue;
        const Op& op = scene.op(index);
        if (op.onDevice() && (op.badTime || !op.timed()))
            scene.withoutTime.push_back({op.timed() ? op.start : scene.tracks.begin, index});
        else if (op.timed() && op.lane != none)
            scene.markers[op.lane].push_back({op.start, index});
        else
            anyUntimed = true;
    }
    Nanos clock = scene.tracks.begin;
    for (std::size_t at = 0; anyUntimed && at < trace.byId.size(); ++at) {
        const OpIndex index = trace.byId[at];
        const Op& op = scene.op(index);
        clock = op.timed() ? op.start : clock;
        if (!op.timed() && scene.marks[index] != Mark::None)
            (op.foreign && op.lane != none ? scene.markers[op.lane] : scene.withoutTime).push_back({clock, index});
    }
    const auto sort = [](std::vector<Marker>& markers) {
        if (!std::ranges::is_sorted(markers, {}, &Marker::time))
            std::ranges::stable_sort(markers, {}, &Marker::time);
    };
    std::ranges::for_each(scene.markers, sort);
    sort(scene.withoutTime);
}

} // namespace

Mark markOf(const Problem& problem)
{
    if (problem.kind == ProblemKind::Cycle || problem.kind == ProblemKind::UnlinkedKernel)
        return problem.kind == ProblemKind::Cycle ? Mark::InCycle : Mark::Unlinked;
    if (problem.kind == ProblemKind::NoValidTimestamp || problem.kind == ProblemKind::UnmatchedHostOp)
        return Mark::NoTime;
    return problem.severity == Severity::Error ? Mark::Error : Mark::Warning;
}

Nanos RankScene::timeOf(OpIndex index) const
{
    if (op(index).timed() || index >= trace().eventOnlyBegin)
        return op(index).timed() ? op(index).start : tracks.begin;
    const std::vector<OpIndex>& byId = trace().byId;
    auto at = std::ranges::upper_bound(byId, op(index).id, {}, [this](OpIndex other) { return op(other).id; });
    for (int reach = 1 << 16; at != byId.begin() && reach > 0; --reach) {
        if (op(*--at).timed())
            return op(*at).start;
    }
    return tracks.begin;
}

ScenePtr makeScene(AnalysisPtr analysis, const ScenePtr& earlier, Progress& progress)
{
    if (earlier && earlier->analysis == analysis)
        return earlier;
    progress.check();
    auto scene = std::make_shared<RankScene>();
    scene->analysis = std::move(analysis);
    const Model& model = scene->model();
    parallelFor(2, [&](std::size_t task) {
        if (task == 0) {
            scene->tracks = layOutTracks(model, earlier ? &earlier->model() : nullptr,
                                         earlier ? &earlier->tracks : nullptr, progress);
            return;
        }
        if (model.state.trim.keepsAll())
            scene->untrimmed = std::shared_ptr<const Graph>(scene->analysis, &model.graph);
        else if (earlier && sameButForTrim(model, earlier->model()))
            scene->untrimmed = earlier->untrimmed;
        else
            scene->untrimmed = std::make_shared<Graph>(
                buildUntrimmedGraph(model, earlier ? earlier->untrimmed.get() : nullptr, progress));
        scene->annotations = earlier ? earlier->annotations : listAnnotations(model.state);
        scene->marks.resize(model.state.ops.size());
        for (const Problem& problem : scene->analysis->summary->problems) {
            const Mark mark = markOf(problem);
            for (const OpIndex op : problem.ops)
                scene->marks[op] = std::max(scene->marks[op], mark);
        }
        if (!model.state.trim.keepsAll())
            describeTrim(*scene);
    });
    placeMarkers(*scene);
    return scene;
}

std::string warnOfNewCycle(const RankScene& before, const RankScene& after)
{
    if (!after.untrimmed->cyclic())
        return {};
    const auto cyclesOf = [](const RankScene& scene) {
        return scene.model().state.trim.keepsAll() ? scene.model().cycles : findCycles(*scene.untrimmed);
    };
    std::vector<bool> known(after.trace().ops.size());
    for (const Cycle& cycle : cyclesOf(before)) {
        for (const OpIndex op : cycle.members)
            known[op] = true;
    }
    for (const Cycle& cycle : cyclesOf(after)) {
        const auto member = std::ranges::find_if(cycle.members, [&](OpIndex op) { return !known[op]; });
        if (member != cycle.members.end())
            return fmt::format("This would close a cycle of {}: {} would wait for itself. A cycle blocks the export.",
                               counted(cycle.members.size(), "node"), opLabel(after.trace(), *member));
    }
    return {};
}

} // namespace tracemend
