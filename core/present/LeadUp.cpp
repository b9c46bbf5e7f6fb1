#include "core/present/LeadUp.h"
#include "core/present/RelatedOps.h"

namespace tracemend {
namespace {

TimesByName timesBefore(const Model& model, OpIndex op)
{
    const NodeIndex end = model.graph.nodeOf[op];
    NodeIndex first{0};
    for (const Comm& comm : model.state.comms) {
        if (const NodeIndex node = model.graph.nodeOf[comm.op]; node < end)
            first = std::max(first, node + 1);
    }
    return end == none ? TimesByName() : sumByName(model, findOwnTimes(model, first, end));
}

} // namespace

LeadUp findLeadUp(const Document& document, int rank, OpIndex op)
{
    LeadUp leadUp;
    TimesByName others;
    const JobDiagnostics& diagnostics = document.diagnostics;
    const MeasuredCollective* transfer = findAttendance(diagnostics, rank, op).transfer;
    for (Index participant = 0; transfer && participant < transfer->waits.size(); ++participant) {
        const int other = rankOf(diagnostics, *transfer, participant);
        const ScenePtr scene = document.scene(other);
        if (other == rank || !scene)
            continue;
        leadUp.otherRanks.push_back(other);
        const OpIndex itsOp = commOf(diagnostics.world, transfer->collective.participants[participant]).op;
        for (const auto& [name, time] : timesBefore(scene->model(), itsOp))
            others[name].add(time);
    }

    const Nanos count = std::max<Nanos>(std::ssize(leadUp.otherRanks), 1);
    for (const auto& [name, time] : timesBefore(document.scene(rank)->model(), op)) {
        if (time.host > 0)
            leadUp.rows.push_back({name, false, time.host, others[name].host / count});
        if (time.device > 0)
            leadUp.rows.push_back({name, true, time.device, others[name].device / count});
    }
    std::ranges::stable_sort(leadUp.rows, std::greater(), [](const LeadUp::Row& row) { return row.own - row.others; });
    std::ranges::sort(leadUp.otherRanks);
    return leadUp;
}

} // namespace tracemend
