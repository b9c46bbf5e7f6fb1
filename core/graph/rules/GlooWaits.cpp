#include "core/graph/rules/GlooWaits.h"

#include "core/base/SortedRows.h"

namespace tracemend {
namespace {

/// The thread that called a Gloo operator. Null for any other operator.
ThreadChain* callerOf(const Threads& threads, const Op& op)
{
    if (!threads.build.trace.names.traits(op.name).gloo || !op.timed())
        return nullptr;
    const TrackIndex track = op.parent == none ? none : threads.build.ops[op.parent].track;
    return track == none || track == op.track ? threads.main : threads.ofTrack[track];
}

/// A Gloo operator follows its call, and nothing that the caller did while it was queued.
void followCall(ThreadChain& worker, const Op& call, NodeIndex lastNode)
{
    worker.block(std::min(call.end(), worker.nextTime()));
    worker.await({lastNode, EdgeKind::HandOff, EdgeOrigin::Program});
    worker.wake(worker.nextTime());
}

/// Adds the edges from the Gloo operators that wrote the next operator's tensors: from those that ended after
/// `idleSince` if `blocking`, and else from the others.
void awaitWriters(const BuildContext& build, ThreadChain& chain, Nanos idleSince, bool blocking)
{
    std::vector<Edge> edges;
    Nanos until = noTime;
    for (const Dependency& wait : rowsWith(build.input.waits->ofOperators, chain.nextOp(), &Dependency::to)) {
        const Nanos end = build.input.endOf(wait.from);
        if (build.graph.nodeOf[wait.from] == none || (end > idleSince) != blocking)
            continue;
        edges.push_back({build.graph.nodeOf[wait.from], wait.kind, wait.origin});
        until = std::max(until, end);
    }
    if (edges.empty())
        return;
    if (blocking)
        chain.block(until);
    else
        chain.nodeAt(chain.nextTime());
    for (const Edge& edge : edges)
        chain.await(edge);
}

/// A Gloo operator that ended before its caller needed it leaves no wait to see. Where no tensors say more, the next
/// operator is taken to need it. Only DDP overlaps its all-reduces with the backward pass, and first needs them when it
/// copies the buckets back.
void awaitFinishedTransfers(const Trace& trace, ThreadChain& chain, NameId next)
{
    const bool inBackward = chain.activity().inBackward || trace.names.traits(next).backward;
    const bool needsAll = !inBackward || contains(trace.names[next], "copy_bucket_to_grad");
    std::erase_if(chain.unawaited(), [&](const ThreadState::Transfer& transfer) {
        if (transfer.end > chain.nextTime())
            return false;
        if (!transfer.blocksCaller && trace.traits.knowsTensors)
            return true;
        if (!transfer.blocksCaller && !needsAll)
            return false;
        chain.nodeAt(chain.nextTime());
        const EdgeOrigin origin = transfer.blocksCaller ? EdgeOrigin::Program : EdgeOrigin::Inferred;
        chain.await({transfer.node, EdgeKind::HandOff, origin});
        return true;
    });
}

} // namespace

void beginOperator(Threads& threads, StreamChains& streams, ThreadChain& chain)
{
    const BuildContext& build = threads.build;
    const OpIndex index = chain.nextOp();
    const Op& op = build.ops[index];
    const NameTraits traits = build.trace.names.traits(op.name);
    ThreadChain* caller = callerOf(threads, op);
    const bool isOnWorker = caller && caller != &chain;
    const Nanos idleSince = chain.activity().mayBeWaiting ? chain.activity().idleSince : maxTime;

    awaitWriters(build, chain, idleSince, true);
    if (const NodeIndex call = isOnWorker ? caller->lastNodeOfCall(op.parent) : none; call != none)
        followCall(chain, build.ops[op.parent], call);
    else
        findHandOff(threads, chain, chain.nextTime(), caller);
    awaitWriters(build, chain, idleSince, false);
    if (!chain.unawaited().empty() && op.timed())
        awaitFinishedTransfers(build.trace, chain, op.name);
    if (traits.gloo) {
        chain.nodeAt(chain.nextTime());
        streams.followGroup(index, [&](const Edge& edge, Nanos) { chain.await(edge); });
    }

    chain.beginOp();
    if (traits.gloo)
        streams.joinGroup(index);
    if (isOnWorker && !traits.glooTransfer) {
        const bool blocksCaller = std::ranges::any_of(commsOf(build.input.comms, index), &Comm::blocksCaller);
        caller->unawaited().push_back({build.graph.nodeOf[index], build.input.endOf(index), blocksCaller});
    }
}

void endOperator(Threads& threads, ThreadChain& chain)
{
    const OpIndex index = chain.innermostOp();
    const Op& op = threads.build.ops[index];
    chain.endOp();
    if (threads.usesGloo && threads.build.trace.names.traits(op.name).commCall && op.timed())
        chain.noteQueuedCall(index);
    ThreadChain* caller = callerOf(threads, op);
    if (!caller || caller == &chain)
        return;
    // What waits for a collective also waits for the operators inside it.
    for (ThreadState::Transfer& transfer : caller->unawaited()) {
        if (transfer.node == threads.build.graph.nodeOf[index])
            transfer.node = chain.nodeAt(chain.nextTime());
    }
}

} // namespace tracemend
