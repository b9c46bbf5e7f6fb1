#include "core/present/RankScene.h"

#include "core/base/Format.h"
#include "core/base/Parallel.h"

#include "core/present/Spans.h"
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
    for (OpIndex index = model.trace->deviceBegin; index < model.state.ops.size(); ++index) {
        const Op& op = scene.drawn(index);
        if (!model.scope.kept(index) || !op.timed() || op.badTime)
            continue;
        const auto [begin, end] = scene.keptDeviceTimes.value_or(std::pair(op.start, op.end()));
        scene.keptDeviceTimes = {std::min(begin, op.start), std::max(end, op.end())};
    }

    const Graph& graph = scene.untrimmed->graph;
    std::set<OpEdge> cut;
    graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge> edges) {
        const OpIndex to = node.opReached();
        if (to == none || !model.scope.kept(to))
            return;
        for (const Edge& edge : edges) {
            if (const OpIndex from = graph.node(edge.from).op;
                from != none && model.scope.statuses[from] == ExportStatus::Trimmed)
                cut.emplace(from, to);
        }
    });
    scene.cutEdges.assign(cut.begin(), cut.end());
}

/// The model with no trim. `earlier` is any such model of the trace, or null.
ModelPtr untrimmedModel(const ModelPtr& model, const ModelPtr& earlier, Progress& progress)
{
    if (model->state.trim.keepsAll())
        return model;
    const auto withoutTrims = [](Repairs repairs) {
        std::erase_if(repairs, [](const Repair& repair) { return repair.as<action::SetTrim>(); });
        return repairs;
    };
    Repairs repairs = withoutTrims(model->repairs);
    if (earlier && withoutTrims(earlier->repairs) == repairs && earlier->transfers == model->transfers)
        return earlier;
    // It keeps the annotation, so that it can share the iterations.
    repairs.push_back(makeTrim({model->state.trim.annotation}));
    std::vector<const Model*> models{model.get(), earlier.get()};
    std::erase(models, nullptr);
    return std::make_shared<const Model>(
        buildModel(model->trace, std::move(repairs), models, progress, model->transfers));
}

std::vector<IterationContent> countContents(const Model& untrimmed, const Model& model)
{
    std::vector<IterationContent> contents;
    for (const Iteration& iteration : model.iterations->list)
        contents.push_back({iteration.hostOps});
    for (OpIndex index{0}; index < model.trace->eventOnlyBegin; ++index) {
        if (untrimmed.scope.kept(index) || model.iterationOf(index) == none || !model.wasRead(model.iterationOf(index)))
            continue;
        if (const Op& op = model.state.ops[index]; op.kind == OpKind::Operator && !op.shadowed)
            --contents[model.iterationOf(index)].operators;
    }

    for (OpIndex index = model.trace->deviceBegin; index < model.state.ops.size(); ++index) {
        if (untrimmed.scope.kept(index) && model.iterationOf(index) != none)
            ++contents[model.iterationOf(index)].deviceOps;
    }
    return contents;
}

void placeMarkers(RankScene& scene)
{
    const Trace& trace = scene.trace();
    scene.markers.resize(trace.tracks.size());
    bool anyUntimed = false;
    for (OpIndex index{0}; index < scene.marks.size(); ++index) {
        if (scene.marks[index] == Mark::None)
            continue;
        const Op& op = scene.drawn(index);
        if (op.onDevice() && (op.badTime || !op.timed()))
            scene.withoutTime.push_back({op.timed() ? op.start : scene.timeline.begin, index});
        else if (op.timed() && op.track != none)
            scene.markers[op.track].push_back({op.start, index});
        else
            anyUntimed = true;
    }
    Nanos clock = scene.timeline.begin;
    for (std::size_t at = 0; anyUntimed && at < trace.byId.size(); ++at) {
        const OpIndex index = trace.byId[at];
        const Op& op = scene.drawn(index);
        clock = op.timed() ? op.start : clock;
        if (!op.timed() && scene.marks[index] != Mark::None)
            (op.foreign && op.track != none ? scene.markers[op.track] : scene.withoutTime).push_back({clock, index});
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

bool RankScene::looksLike(const RankScene* other) const
{
    return other && other->analysis->model == analysis->model &&
           other->analysis->summary->problems.size() == analysis->summary->problems.size();
}

Nanos RankScene::timeOf(OpIndex index) const
{
    if (drawn(index).timed() || index >= trace().eventOnlyBegin)
        return drawn(index).timed() ? drawn(index).start : timeline.begin;
    const std::vector<OpIndex>& byId = trace().byId;
    auto at = std::ranges::upper_bound(byId, op(index).id, {}, [this](OpIndex other) { return op(other).id; });
    for (int reach = 1 << 16; at != byId.begin() && reach > 0; --reach) {
        if (drawn(*--at).timed())
            return drawn(*at).start;
    }
    return timeline.begin;
}

ScenePtr makeScene(AnalysisPtr analysis, const ScenePtr& earlier, Progress& progress)
{
    if (earlier && earlier->analysis == analysis)
        return earlier;
    progress.check();
    auto scene = std::make_shared<RankScene>();
    scene->analysis = std::move(analysis);
    const Model& model = scene->model();
    scene->untrimmed = untrimmedModel(scene->analysis->model, earlier ? earlier->untrimmed : nullptr, progress);
    const bool sameOps = earlier && earlier->untrimmed == scene->untrimmed;
    scene->times = sameOps ? earlier->times : findDrawnTimes(*scene->untrimmed, progress);
    parallelFor(2, [&](std::size_t task) {
        if (task == 0) {
            scene->timeline = layOutRows(model, scene->drawnState(), earlier ? &earlier->drawnState() : nullptr,
                                         earlier ? &earlier->timeline : nullptr, progress);
            return;
        }
        scene->roles = findTrackRoles(model);
        scene->spans = findSpans(model, scene->drawnState(), scene->roles);
        scene->contents = countContents(*scene->untrimmed, model);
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

std::string warnOfLateLauncher(const RankScene& scene, std::span<const OpIndex> deviceOps, OpIndex launcher)
{
    const Op& chosen = scene.op(launcher);
    for (const OpIndex index : deviceOps) {
        const Op& op = scene.op(index);
        if (chosen.timed() && op.timed() && !op.badTime && chosen.start > op.start)
            return fmt::format("{} began {} after {}, so it cannot have launched it. The export would run it later "
                               "than it was measured.",
                               opLabel(scene.trace(), launcher), durationText(chosen.start - op.start),
                               opLabel(scene.trace(), index));
    }
    return {};
}

std::string warnOfNewCycle(const RankScene& before, const RankScene& after)
{
    if (after.untrimmed->cycles.empty())
        return {};
    std::vector<bool> known(after.trace().ops.size());
    for (const Cycle& cycle : before.untrimmed->cycles) {
        for (const OpIndex op : cycle.members)
            known[op] = true;
    }
    for (const Cycle& cycle : after.untrimmed->cycles) {
        const auto member = std::ranges::find_if(cycle.members, [&](OpIndex op) { return !known[op]; });
        if (member != cycle.members.end())
            return fmt::format("This would close a cycle of {}: {} would wait for itself. A cycle blocks the export.",
                               counted(cycle.members.size(), "node"), opLabel(after.trace(), *member));
    }
    return {};
}

} // namespace tracemend
