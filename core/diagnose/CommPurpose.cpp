#include "core/diagnose/CommPurpose.h"

#include "core/base/Text.h"

namespace tracemend {
namespace {

/// A loss or a norm is reduced in any job.
constexpr std::int64_t fewNumbers = 256;

bool reducesTensor(const Comm& comm)
{
    return (comm.type == CommType::AllReduce || comm.type == CommType::ReduceScatter) && comm.bytes > fewNumbers;
}

CommPurpose purposeByScope(const Model& model, const Comm& comm)
{
    constexpr int mostLevels = 12;
    OpIndex op = comm.call != none ? comm.call : comm.op;
    for (int level = 0; op != none && level < mostLevels; ++level, op = model.state.ops[op].parent) {
        const std::string& name = model.state.name(op);
        if (name.starts_with("FSDP") || name.starts_with("FullyShardedDataParallel"))
            return CommPurpose::ShardedParameters;
        if ((contains(name, "ParallelRegion") || contains(name, "Redistribute")) && comm.bytes > fewNumbers)
            return CommPurpose::Activations;
    }
    return CommPurpose::Unknown;
}

/// What one iteration does.
struct Phases {
    Nanos backwardBegin = maxTime;
    Index reductionsBetweenCompute = 0; ///< Those that the next kernel of their stream waits for.
};

bool isFollowedByCompute(const Model& model, OpIndex op)
{
    if (!model.state.ops[op].onDevice())
        return false;
    const DeviceSchedule::Slot* slot = model.schedule->slot(op);
    const DeviceSchedule::Stream& stream = model.schedule->byTrack[model.state.ops[op].track];
    return slot != &stream.back() && model.state.commsOf((slot + 1)->op).empty();
}

std::map<Index, Phases> findPhases(const Model& model, const std::vector<Comm>& comms)
{
    std::map<Index, Phases> phases;
    for (OpIndex index{0}; index < model.trace->eventOnlyBegin; ++index) {
        if (const Op& op = model.state.ops[index]; model.state.traits(index).backward && op.timed()) {
            Nanos& begin = phases[model.iterationOf(index)].backwardBegin;
            begin = std::min(begin, op.start);
        }
    }
    for (const Comm& comm : comms) {
        Phases& own = phases[model.iterationOf(comm.op)];
        own.reductionsBetweenCompute += reducesTensor(comm) && isFollowedByCompute(model, comm.op) ? 1 : 0;
    }
    return phases;
}

} // namespace

// There are no gradients before the backward pass, so what is reduced then is an activation. In a job with no backward
// pass, so is what is reduced again and again between kernels. An all-gather after the gradients have been reduced
// brings back the parameters, as under ZeRO.
std::vector<CommPurpose> findPurposes(const Model& model, const std::vector<Comm>& comms)
{
    constexpr Index severalLayers = 4;
    if (comms.empty())
        return {};
    const std::map<Index, Phases> phases = findPhases(model, comms);
    std::vector<CommPurpose> purposes;
    std::map<Index, bool> reducedSoFar;
    for (const Comm& comm : comms) {
        const Phases& own = phases.at(model.iterationOf(comm.op));
        const Op& op = model.state.ops[comm.op];
        const Nanos called = op.onDevice() ? model.schedule->slot(comm.op)->launched : op.start;
        const bool isForward = own.backwardBegin == maxTime ? own.reductionsBetweenCompute >= severalLayers
                                                            : called != noTime && called < own.backwardBegin;
        bool& anyReduced = reducedSoFar[model.iterationOf(comm.op)];
        CommPurpose purpose = purposeByScope(model, comm);
        if (purpose == CommPurpose::Unknown && reducesTensor(comm) && isForward)
            purpose = CommPurpose::Activations;
        if (purpose == CommPurpose::Unknown && comm.type == CommType::AllGather && comm.bytes > fewNumbers &&
            anyReduced)
            purpose = CommPurpose::ShardedParameters;
        anyReduced = anyReduced || reducesTensor(comm);
        purposes.push_back(purpose);
    }
    return purposes;
}

} // namespace tracemend
