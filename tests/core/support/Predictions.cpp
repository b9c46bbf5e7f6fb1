#include "tests/core/support/Predictions.h"
#include "core/base/Format.h"
#include "core/present/WhatIf.h"

#include <fmt/format.h>

namespace tracemend::test {
namespace {

void findBrokenEdges(const RankScene& scene, Strings& faults)
{
    const Model& model = scene.model();
    model.graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge> edges) {
        for (const Edge& edge : edges) {
            const Node& source = model.graph.node(edge.from);
            if (!edge.data || node.role != NodeRole::Op || source.role != NodeRole::Op)
                continue;
            const Op& before = scene.drawn(source.op);
            const Op& after = scene.drawn(node.op);
            // An operator's slice also covers what it calls.
            const Nanos earliest = before.onDevice() ? before.end() : before.start;
            if (before.timed() && after.timed() && after.start < earliest)
                faults.push_back(model.state.name(node.op) + " starts before " + model.state.name(source.op));
        }
    });
}

} // namespace

Strings findFaultsOfPrediction(const std::string& job, const action::Scale& scale)
{
    Progress progress;
    const tracemend::Document empty = newDocument(findInputs(std::vector<Path>{job}));
    Wanted wanted;
    for (const tracemend::Document::Rank& rank : empty.ranks)
        wanted.ranksInUse.push_back(rank.input->rank);
    const tracemend::Document document = settle(empty, wanted, progress);
    const OtherRun run = predict(document, scale, wanted.ranksInUse, progress).run;
    if (run.ranks.size() != wanted.ranksInUse.size())
        return {"not all ranks are drawn"};

    Strings faults;
    for (const OtherRun::Rank& rank : run.ranks)
        findBrokenEdges(*rank.scene, faults);
    const JobDiagnostics& diagnostics = document.diagnostics;
    for (const MeasuredCollective& measured : diagnostics.multiRank.collectives) {
        Nanos lastStart = noTime;
        Nanos firstEnd = maxTime;
        for (const MatchedCollective::Participant each : measured.collective.participants) {
            const Comm& comm = commOf(diagnostics.world, each);
            const Op& op = run.ranks.at(each.rank).scene->drawn(comm.op);
            const Clock& clock = diagnostics.multiRank.ranks[each.rank].clock;
            lastStart = std::max(lastStart, clock.toCommon(op.start));
            firstEnd = std::min(firstEnd, synchronizes(comm.type) ? clock.toCommon(op.end()) : maxTime);
        }
        if (firstEnd < lastStart)
            faults.push_back(
                fmt::format("a collective ends {} before its last rank begins", durationText(lastStart - firstEnd)));
    }
    return faults;
}

} // namespace tracemend::test
