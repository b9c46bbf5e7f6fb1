#include "core/diagnose/Caveats.h"

#include "core/base/Format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

constexpr std::tuple<Index Caveats::*, std::string_view, std::string_view> countedCaveats[] = {
    {&Caveats::emptyRanks, "rank", "with nothing to export"},    {&Caveats::untimedRanks, "rank", "with no times"},
    {&Caveats::copiedRanks, "rank", "copied from another"},      {&Caveats::estimatedTimes, "time", "estimated"},
    {&Caveats::guessedLaunchers, "launcher", "guessed"},         {&Caveats::droppedOps, "op", "dropped"},
    {&Caveats::madeCompute, "communication op", "made compute"}, {&Caveats::cutEdges, "edge", "cut"}};

/// False for what a forked process wrote, for a repeated record, and for a kernel from before the recording.
bool isOfTheRun(const Trace& trace, OpIndex index)
{
    const Op& op = trace.ops[index];
    if (op.foreign || op.shadowed || op.outside)
        return false;
    return op.onDevice() ? trace.launch(index).cause != UnlinkCause::BeforeRecording : isOperator(op);
}

} // namespace

void Caveats::add(const Caveats& other)
{
    accepted.insert(other.accepted.begin(), other.accepted.end());
    for (const auto& [count, noun, text] : countedCaveats)
        this->*count += other.*count;
}

std::vector<std::string> Caveats::texts() const
{
    std::vector<std::string> list;
    if (!accepted.empty())
        list.push_back(fmt::format("{} accepted", fmt::join(accepted, ", ")));
    for (const auto& [count, noun, text] : countedCaveats) {
        if (this->*count > 0)
            list.push_back(fmt::format("{} {}", counted(this->*count, noun), text));
    }
    return list;
}

Caveats findCaveats(const Model& model)
{
    Caveats caveats{.cutEdges = static_cast<Index>(model.state.removed.size())};
    if (model.trace->trimState)
        caveats.droppedOps = model.trace->trimState->droppedOps;
    bool anyTime = false;
    for (OpIndex index{0}; index < model.state.ops.size(); ++index) {
        const Op& op = model.state.ops[index];
        if (op.dropped && isOfTheRun(*model.trace, index))
            ++caveats.droppedOps;
        if (!model.scope.kept(index))
            continue;
        anyTime = anyTime || op.duration > 0;
        caveats.estimatedTimes += op.estimated ? 1 : 0;
        caveats.guessedLaunchers += op.evidence == Evidence::Neighbours ? 1 : 0;
    }
    caveats.untimedRanks = anyTime ? 0 : 1;
    for (const Comm& comm : model.trace->comms)
        caveats.madeCompute += model.scope.kept(comm.op) && model.state.commsOf(comm.op).empty() ? 1 : 0;
    return caveats;
}

} // namespace tracemend
