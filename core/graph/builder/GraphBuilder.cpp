#include "core/graph/builder/GraphBuilder.h"

#include "core/base/SortedRows.h"
#include "core/graph/EditEdges.h"
#include "core/graph/FitGaps.h"
#include "core/graph/builder/Resumption.h"
#include "core/graph/builder/StreamChains.h"
#include "core/graph/rules/ThreadHandOffs.h"
#include "core/graph/rules/Thresholds.h"

#include <deque>
#include <numeric>

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;
using Step = ThreadChain::Step;

class Builder {
public:
    Builder(const Trace& trace, BuildLog& log, Index pageFill)
        : m_input(log.input), m_ops(m_input.ops), m_trace(trace), m_build{trace, log},
          m_launches(m_input.schedule->byLaunch), m_chainOf(trace.tracks.size()), m_pageFill(pageFill)
    {
    }

    /// Returns whether it took over the last pages of the earlier build.
    bool run(const BuildLog* earlier, const Progress& progress)
    {
        Graph& graph = m_build.graph;
        graph.begin = m_input.frame.begin;
        graph.nodeOf.assign(m_ops.size(), none);
        graph.nodeOf[m_trace.process] = graph.add({noTime, 0, m_trace.process});
        m_build.state.threads.resize(m_input.frame.threads.size());
        for (Index number = 0; number < m_input.frame.threads.size(); ++number) {
            ThreadChain& chain = m_chains.emplace_back(m_build, number);
            m_chainOf[chain.track()] = &chain;
        }
        m_main = m_chains.empty() ? nullptr : &m_chains[m_input.frame.main];
        m_streams.emplace(m_build);
        skipUnkeptLaunches();
        if (earlier && earlier->input.frame == m_input.frame) {
            if (const Checkpoint* checkpoint = m_resumption.emplace(*earlier, graph, m_build.log).rewind())
                restore(*checkpoint);
        }
        return build(progress);
    }

private:
    std::vector<Index> cursors() const
    {
        std::vector<Index> all;
        for (const ThreadChain& chain : m_chains)
            all.insert(all.end(), {chain.cursors().first, chain.cursors().second});
        all.push_back(m_launch);
        return all;
    }

    void restore(const Checkpoint& checkpoint)
    {
        m_build.state = checkpoint.state; // of the same sizes, so that the chains' references hold
        auto cursor = checkpoint.cursors.begin();
        for (ThreadChain& chain : m_chains) {
            chain.moveTo(cursor[0], cursor[1]);
            cursor += 2;
        }
        m_launch = *cursor;
    }

    /// A page ends where it did in the earlier build, so that the two can be compared there.
    void planPage()
    {
        m_plannedPages = m_build.graph.pageCount();
        m_pageEnd = m_resumption ? m_resumption->inputLeftAt(m_plannedPages) : std::nullopt;
    }

    bool pageIsDue(std::size_t inputLeft)
    {
        constexpr Index nearlyFull = Graph::pageSize - 64;
        if (m_plannedPages != m_build.graph.pageCount())
            planPage();
        return m_pageEnd ? inputLeft <= *m_pageEnd || m_build.graph.lastPageSize() >= nearlyFull
                         : m_build.graph.lastPageSize() >= m_pageFill;
    }

    /// False if the earlier graph has all the remaining pages.
    bool turnPage(const ThreadChain* current)
    {
        // A very deep call tree, or very many threads, would make checkpoints larger than their pages.
        if (m_build.state.weight() < Graph::pageSize / 8) {
            m_build.state.current = current ? current->number() : none;
            auto here = std::make_shared<const Checkpoint>(Checkpoint{cursors(), m_build.state});
            if (m_resumption && m_resumption->join(*here))
                return false;
            m_build.log.checkpoints.resize(m_build.graph.pageCount());
            m_build.log.checkpoints.push_back(std::move(here));
        }
        m_build.graph.startPage();
        return true;
    }

    void skipUnkeptLaunches()
    {
        while (m_launch < m_launches.size() && !m_input.kept(m_launches[m_launch]->op))
            ++m_launch;
    }

    /// Of two ops that start together, the longer comes first.
    bool later(const ThreadChain* a, const ThreadChain* b) const
    {
        if (a->nextTime() != b->nextTime())
            return a->nextTime() > b->nextTime();
        const auto rank = [this](const ThreadChain* chain) {
            const Op* op = chain->nextStep() == Step::BeginOp ? &m_ops[chain->nextOp()] : nullptr;
            return std::tuple(chain->nextStep(), op && op->timed(), op ? -op->duration : 0, op ? op->id : 0,
                              chain->track());
        };
        return rank(a) > rank(b);
    }

    bool launchIsDue(const Slot& slot, const ThreadChain* next) const
    {
        if (!next || slot.launched != next->nextTime())
            return !next || slot.launched < next->nextTime();
        const OpIndex launcher = m_input.keptParent(slot.op);
        return next->nextStep() != Step::EndWait && (launcher == none || m_build.graph.nodeOf[launcher] != none);
    }

    bool build(const Progress& progress)
    {
        const auto order = [this](const ThreadChain* a, const ThreadChain* b) { return later(a, b); };
        ThreadChain* current = m_build.state.current == none ? nullptr : &m_chains[m_build.state.current];
        std::vector<ThreadChain*> waiting;
        for (ThreadChain& chain : m_chains) {
            if (chain.nextStep() != Step::Done && &chain != current)
                waiting.push_back(&chain);
        }
        std::ranges::make_heap(waiting, order);
        const std::vector<Index> start = cursors();
        std::size_t inputLeft = m_input.length() - std::accumulate(start.begin(), start.end(), std::size_t{0});
        while (current || !waiting.empty() || m_launch < m_launches.size()) {
            if (!waiting.empty() && (!current || later(current, waiting.front()))) {
                std::ranges::pop_heap(waiting, order);
                std::swap(current, waiting.back());
                if (waiting.back())
                    std::ranges::push_heap(waiting, order);
                else
                    waiting.pop_back();
                noteActive(*current);
            }
            const std::size_t consumed = step(current);
            if (current && current->nextStep() == Step::Done) {
                current->finish();
                current = nullptr;
            }
            inputLeft -= consumed;
            if (consumed > 0 && pageIsDue(inputLeft)) {
                progress.check();
                if (!turnPage(current))
                    return true;
            }
        }
        return false;
    }

    /// Takes the next launch, or the next step of the thread whose turn it is. Returns how much input that consumed.
    std::size_t step(ThreadChain* current)
    {
        if (const Index launch = m_launch; launch < m_launches.size() && launchIsDue(*m_launches[launch], current)) {
            addLaunch(*m_launches[m_launch++]);
            skipUnkeptLaunches();
            return m_launch - launch;
        }
        const std::size_t before = current->consumed();
        takeStep(*current);
        current->plan();
        return current->consumed() - before;
    }

    void noteActive(const ThreadChain& chain)
    {
        constexpr std::size_t mostWatched = 8;
        std::vector<Index>& active = m_build.state.active;
        if (!active.empty() && active.front() == chain.number())
            return;
        std::erase(active, chain.number());
        active.insert(active.begin(), chain.number());
        active.resize(std::min(active.size(), mostWatched));
    }

    void addLaunch(const Slot& slot)
    {
        ThreadChain* thread = slot.thread == none ? nullptr : m_chainOf[slot.thread];
        if (thread && slot.start != maxTime) {
            findHandOff(*thread, slot.launched, nullptr);
            noteActive(*thread);
        }
        m_streams->add(slot, thread && slot.start != maxTime ? thread->nodeAt(slot.launched) : none);
    }

    void takeStep(ThreadChain& chain)
    {
        if (chain.nextStep() == Step::BeginOp) {
            beginOp(chain);
            return;
        }
        findHandOff(chain, chain.nextTime(), nullptr);
        if (chain.nextStep() == Step::EndOp) {
            endOp(chain);
        } else if (chain.nextStep() == Step::BeginWait) {
            Nanos blockedUntil = noTime;
            for (const OpIndex op : chain.nextWait().awaited)
                blockedUntil = std::max(blockedUntil, m_streams->forEachNodeOf(op, [](NodeIndex) {}));
            chain.beginWait(blockedUntil);
        } else {
            const HostWait& wait = chain.nextWait();
            chain.endWait();
            for (const OpIndex op : wait.awaited)
                m_streams->forEachNodeOf(op, [&](NodeIndex node) {
                    chain.await({node, EdgeKind::HostWait, wait.origin});
                });
        }
    }

    /// The thread that called a Gloo operator, which runs on a worker.
    ThreadChain* callerOf(const Op& op) const
    {
        const TrackIndex track = op.parent == none ? none : m_ops[op.parent].track;
        return track == none || track == op.track ? m_main : m_chainOf[track];
    }

    void beginOp(ThreadChain& chain)
    {
        const OpIndex index = chain.nextOp();
        const Op& op = m_ops[index];
        const bool transfers = m_trace.names.traits(op.name).gloo;
        ThreadChain* caller = transfers && op.timed() ? callerOf(op) : nullptr;
        const std::span<const Dependency> writers = rowsWith(m_input.waits->ofOperators, index, &Dependency::to);
        const Nanos idleSince = chain.activity().mayBeWaiting ? chain.activity().idleSince : maxTime;
        awaitWriters(chain, writers, idleSince, true);
        if (const NodeIndex call = caller && caller != &chain ? caller->lastNodeOfCall(op.parent) : none; call != none)
            followCall(chain, op.parent, call);
        else
            findHandOff(chain, chain.nextTime(), caller);
        awaitWriters(chain, writers, idleSince, false);
        if (!chain.unawaited().empty() && op.timed())
            awaitTransfers(chain, index);
        if (transfers) {
            chain.nodeAt(chain.nextTime());
            m_streams->followGroup(index, [&](const Edge& edge, Nanos) { chain.await(edge); });
        }
        chain.beginOp();
        if (transfers)
            m_streams->joinGroup(index);
        if (!caller || caller == &chain)
            return;
        const bool blocksCaller = std::ranges::any_of(commsOf(m_input.comms, index), &Comm::blocksCaller);
        if (!m_trace.names.traits(op.name).glooTransfer)
            caller->unawaited().push_back({m_build.graph.nodeOf[index], m_input.endOf(index), blocksCaller});
    }

    void endOp(ThreadChain& chain)
    {
        const OpIndex index = chain.innermostOp();
        chain.endOp();
        const Op& op = m_ops[index];
        if (m_usesGloo && m_trace.names.traits(op.name).commCall && op.timed())
            chain.noteQueuedCall(index);
        ThreadChain* caller = m_trace.names.traits(op.name).gloo && op.timed() ? callerOf(op) : nullptr;
        if (!caller || caller == &chain)
            return;
        // What waits for a collective also waits for the operators inside it.
        for (ThreadState::Transfer& transfer : caller->unawaited()) {
            if (transfer.node == m_build.graph.nodeOf[index])
                transfer.node = chain.nodeAt(chain.nextTime());
        }
    }

    /// A Gloo operator follows its call, and nothing that the caller did while it was queued.
    void followCall(ThreadChain& worker, OpIndex call, NodeIndex lastNode)
    {
        worker.block(std::min(m_ops[call].end(), worker.nextTime()));
        worker.await({lastNode, EdgeKind::HandOff, EdgeOrigin::Program});
        worker.wake(worker.nextTime());
    }

    /// Adds the edges from those Gloo operators that ended in the thread's idle interval, or else from the others.
    void awaitWriters(ThreadChain& chain, std::span<const Dependency> writers, Nanos idleSince, bool blocking)
    {
        const auto counts = [&](const Dependency& wait) {
            return m_build.graph.nodeOf[wait.from] != none && (m_input.endOf(wait.from) > idleSince) == blocking;
        };
        Nanos until = noTime;
        for (const Dependency& wait : writers) {
            if (counts(wait))
                until = std::max(until, m_input.endOf(wait.from));
        }
        if (until == noTime)
            return;
        if (blocking)
            chain.block(until);
        else
            chain.nodeAt(chain.nextTime());
        for (const Dependency& wait : writers) {
            if (counts(wait))
                chain.await({m_build.graph.nodeOf[wait.from], wait.kind, wait.origin});
        }
    }

    void awaitTransfers(ThreadChain& chain, OpIndex next)
    {
        const bool needsAll = needsFinishedTransfers(chain.activity(), m_trace.names, m_ops[next].name);
        std::erase_if(chain.unawaited(), [&](const ThreadState::Transfer& transfer) {
            if (transfer.end > chain.nextTime())
                return false;
            if (!transfer.blocksCaller && m_trace.traits.knowsTensors)
                return true;
            if (!transfer.blocksCaller && !needsAll)
                return false;
            chain.nodeAt(chain.nextTime());
            chain.await(
                {transfer.node, EdgeKind::HandOff, transfer.blocksCaller ? EdgeOrigin::Program : EdgeOrigin::Inferred});
            return true;
        });
    }

    /// The thread that ran last among those that can wake another.
    ThreadChain* wakerOf(const ThreadChain& chain)
    {
        for (const Index number : m_build.state.active) {
            if (number != chain.number() && canWake(m_chains[number].activity()))
                return &m_chains[number];
        }
        return m_main;
    }

    /// Where a thread, idle until `time`, was waiting for others, this makes the wait an edge.
    void findHandOff(ThreadChain& chain, Nanos time, ThreadChain* caller)
    {
        const ThreadActivity activity = chain.activity();
        const bool woken = isWoken(activity, time, caller != nullptr);
        if (!m_trace.traits.timesAreOwn || !mayHaveWaited(activity, time, woken))
            return;

        std::vector<std::pair<NodeIndex, Nanos>> sources;
        if (woken) {
            ThreadChain* waker = caller ? caller : wakerOf(chain);
            if (waker != &chain && waker->activity().started)
                sources.push_back(waker->handOver(time, true));
            chain.wake(time);
        }
        for (const Index number : m_build.state.active) {
            ThreadChain& other = m_chains[number];
            if (!caller && &other != &chain && waitedFor(activity, other.activity(), time, m_trace.traits.knowsTensors))
                sources.push_back(other.handOver(time, false));
        }
        // A worker may be busy with its next collective by now.
        for (const ThreadState::Transfer& transfer : chain.unawaited()) {
            const bool isDue = transfer.blocksCaller && transfer.end > activity.idleSince;
            if (isDue || waitedForCollective(activity, transfer.end, time, m_trace.traits.knowsTensors))
                sources.emplace_back(transfer.node, transfer.end);
        }
        std::erase_if(sources, [&](const auto& source) { return source.first == none || source.second > time; });
        if (sources.empty())
            return;

        chain.block(std::ranges::max(sources, {}, &std::pair<NodeIndex, Nanos>::second).second);
        for (const auto& source : sources)
            chain.await({source.first, EdgeKind::HandOff, EdgeOrigin::Inferred});
    }

    const BuildInput& m_input;
    const OpRows& m_ops;
    const Trace& m_trace;
    BuildContext m_build;
    std::span<const Slot* const> m_launches;
    Index m_launch = 0;
    std::deque<ThreadChain> m_chains;
    ByTrack<ThreadChain*> m_chainOf;
    ThreadChain* m_main = nullptr;
    std::optional<StreamChains> m_streams;
    std::optional<Resumption> m_resumption;
    bool m_usesGloo = std::ranges::any_of(
        m_trace.comms, [this](const Comm& comm) { return m_trace.names.traits(m_ops[comm.op].name).gloo; });
    Index m_pageFill;
    Index m_plannedPages = 0;
    std::optional<std::size_t> m_pageEnd; ///< How much input will be left then.
};

} // namespace

BuiltGraph buildGraph(const Repaired& state, const Scope& scope, const Dependencies& dependencies,
                      const BuildLog* earlier, const Progress& progress, Index pageFill)
{
    const auto log = std::make_shared<BuildLog>(BuildLog{gatherInput(state, scope, dependencies)});
    const bool resumed = Builder(state.trace, *log, pageFill).run(earlier, progress);
    fitGaps(log->graph, thresholds::absorbedShift * log->input.frame.shortTime, progress);

    Graph graph = log->graph;
    std::vector<Dependency> stored = log->lateEdges;
    stored.insert(stored.end(), state.trace.stored.begin(), state.trace.stored.end());
    if (!stored.empty() || !state.added.empty() || !state.removed.empty())
        editEdges(graph, stored, state.added, state.removed);
    return {std::move(graph), log, resumed};
}

} // namespace tracemend
