#include "core/diagnose/CommCounts.h"

#include "core/base/Assert.h"

namespace tracemend {
namespace {

CommCounts::Reason reasonOf(CommOmission omission)
{
    switch (omission) {
    case CommOmission::PartOfAnother:
        return {"part_of_another", "further steps of a collective"};
    case CommOmission::NoData:
        return {"moves_no_data", "moving no data"};
    case CommOmission::Captured:
        return {"captured", "captured into a graph"};
    case CommOmission::OneRank:
        return {"one_rank", "in a group of one rank"};
    case CommOmission::NoWork:
        return {"no_work", "launching nothing"};
    case CommOmission::Mistyped:
        return {"host_operator", "host operators typed as collectives"};
    }
    TRACEMEND_UNREACHABLE();
}

} // namespace

Index CommCounts::read() const
{
    Index count = exported;
    for (const auto& entry : leftOut)
        count += entry.second;
    return count;
}

CommCounts countCommunication(const Model& model)
{
    CommCounts counts;
    for (const Comm& comm : model.state.comms) {
        const ExportStatus status = model.scope.statuses[comm.op];
        if (!model.scope.kept(comm.op))
            ++counts.leftOut[{keyOf(status), describe(status)}];
        else if (!comm.isComplete())
            ++counts.leftOut[{"incomplete", "incomplete"}];
        else
            ++counts.exported;
    }
    for (const Comm& comm : model.trace->comms) {
        if (model.state.commsOf(comm.op).empty())
            ++counts.leftOut[{"made_compute", "made compute by a repair"}];
    }
    for (const auto& [op, omission] : model.trace->commOmissions) {
        if (model.state.commsOf(op).empty())
            ++counts.leftOut[reasonOf(omission)];
    }
    return counts;
}

} // namespace tracemend
