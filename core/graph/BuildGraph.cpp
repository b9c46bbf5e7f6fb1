#include "core/graph/BuildGraph.h"

#include "core/graph/StreamChains.h"

#include <deque>

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;
using Step = ThreadChain::Step;

/// A thread that is silent for this long may be waiting for another.
constexpr Nanos noticeable = 20 * microsecond;
/// A helper thread that has nothing open for this long is asleep.
constexpr Nanos asleep = 200 * microsecond;

class Builder {
public:
    explicit Builder(const GraphInput& input)
        : m_input(input), m_ops(input.state.ops), m_trace(input.state.trace), m_sweep{input, m_ops},
          m_chainOf(m_trace.lanes.size()), m_unawaited(m_trace.lanes.size()),
          m_infersHandOffs(m_trace.kind != TraceKind::Linked || m_trace.duplicates.empty())
    {
    }

    Graph run(Progress& progress)
    {
        Graph& graph = m_sweep.graph;
        graph.nodeOf.assign(m_ops.size(), none);
        graph.nodes.reserve(2 * std::size_t{m_ops.size()});
        graph.edgeStarts.reserve(2 * std::size_t{m_ops.size()});
        graph.edges.reserve(4 * std::size_t{m_ops.size()});
        prepare();
        graph.nodeOf[m_trace.process] = graph.add({noTime, 0, m_trace.process});
        m_streams.emplace(m_sweep);
        sweep(progress);
        absorbShifts();

        std::vector<Dependency>& stored = m_sweep.lateEdges;
        stored.insert(stored.end(), m_trace.stored.begin(), m_trace.stored.end());
        editEdges(graph, stored, m_input.state.added, m_input.state.removed);
        return std::move(graph);
    }

private:
    /// Finds where the graph begins and ends, and makes a chain for each thread that has anything to export.
    void prepare()
    {
        std::vector<Nanos> firstTimes(m_trace.lanes.size(), maxTime);
        std::vector<Nanos> lastTimes(m_trace.lanes.size(), noTime);
        const auto note = [&](LaneIndex lane, Nanos begin, Nanos end) {
            firstTimes[lane] = std::min(firstTimes[lane], begin);
            lastTimes[lane] = std::max(lastTimes[lane], end);
        };
        for (OpIndex index = 0; index < m_trace.eventOnlyBegin; ++index) {
            if (const Op& op = m_ops[index]; op.timed() && op.lane != none && m_input.scope.fates[index] == Fate::Kept)
                note(op.lane, op.start, op.end());
        }
        const bool anyOperator = std::ranges::any_of(firstTimes, [](Nanos time) { return time != maxTime; });
        Nanos begin = firstTimes.empty() ? maxTime : std::ranges::min(firstTimes);
        Nanos end = noTime;
        for (const Slot* slot : m_input.schedule.byLaunch) {
            if (!m_input.scope.kept(slot->op))
                continue;
            m_launches.push_back(slot);
            if (slot->start != maxTime && slot->thread != none) {
                note(slot->thread, slot->launched, slot->launched);
                begin = std::min(begin, anyOperator ? slot->start : slot->launched);
                end = std::max(end, slot->end);
            }
        }
        m_sweep.graph.begin = begin == maxTime ? noTime : begin;
        for (LaneIndex lane = 0; lane < m_trace.lanes.size(); ++lane) {
            if (m_input.calls.byLane[lane].empty())
                continue;
            ThreadChain& chain = m_chains.emplace_back(m_sweep, lane);
            chain.endAt(lastTimes[lane]);
            chain.plan();
            m_chainOf[lane] = &chain;
            end = std::max(end, lastTimes[lane]);
            if (!m_main || firstTimes[lane] < firstTimes[m_main->lane()])
                m_main = &chain;
        }
        m_sweep.shortTime = std::clamp<Nanos>(end == noTime ? 0 : (end - begin) / 1000, 1, 10 * microsecond);
    }

    /// Of two ops that start together, the longer comes first.
    bool later(const ThreadChain* a, const ThreadChain* b) const
    {
        if (a->nextTime() != b->nextTime())
            return a->nextTime() > b->nextTime();
        const auto rank = [this](const ThreadChain* chain) {
            const Op* op = chain->nextStep() == Step::BeginOp ? &m_ops[chain->nextOp()] : nullptr;
            return std::tuple(chain->nextStep(), op && op->timed(), op ? -op->duration : 0, op ? op->id : 0,
                              chain->lane());
        };
        return rank(a) > rank(b);
    }

    bool launchIsDue(const Slot& slot, const ThreadChain* next) const
    {
        if (!next || slot.launched != next->nextTime())
            return !next || slot.launched < next->nextTime();
        const OpIndex launcher = m_sweep.keptParent(slot.op);
        return next->nextStep() != Step::EndWait && (launcher == none || m_sweep.graph.nodeOf[launcher] != none);
    }

    void sweep(Progress& progress)
    {
        const auto order = [this](const ThreadChain* a, const ThreadChain* b) { return later(a, b); };
        std::vector<ThreadChain*> waiting;
        for (ThreadChain& chain : m_chains) {
            if (chain.nextStep() != Step::Done)
                waiting.push_back(&chain);
        }
        std::ranges::make_heap(waiting, order);
        ThreadChain* current = nullptr;
        auto launch = m_launches.begin();
        for (std::size_t steps = 0; current || !waiting.empty() || launch != m_launches.end(); ++steps) {
            if (steps % 65536 == 0)
                progress.check();
            if (!waiting.empty() && (!current || later(current, waiting.front()))) {
                std::ranges::pop_heap(waiting, order);
                std::swap(current, waiting.back());
                if (waiting.back())
                    std::ranges::push_heap(waiting, order);
                else
                    waiting.pop_back();
                noteActive(*current);
            }
            if (launch != m_launches.end() && launchIsDue(**launch, current)) {
                addLaunch(**launch++);
                continue;
            }
            takeStep(*current);
            current->plan();
            if (current->nextStep() == Step::Done)
                std::exchange(current, nullptr)->finish();
        }
    }

    void noteActive(ThreadChain& chain)
    {
        constexpr std::size_t mostWatched = 8;
        std::erase(m_active, &chain);
        m_active.insert(m_active.begin(), &chain);
        m_active.resize(std::min(m_active.size(), mostWatched));
    }

    void addLaunch(const Slot& slot)
    {
        ThreadChain* thread = slot.thread == none ? nullptr : m_chainOf[slot.thread];
        if (thread && slot.start != maxTime) {
            findHandOff(*thread, slot.launched, nullptr);
            if (m_active.empty() || m_active.front() != thread)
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
            chain.endOp();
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

    void beginOp(ThreadChain& chain)
    {
        const OpIndex index = chain.nextOp();
        const Op& op = m_ops[index];
        const bool transfers = m_trace.names.traits(op.name).gloo;
        const LaneIndex callerLane = transfers && op.parent != none ? m_ops[op.parent].lane : none;
        ThreadChain* caller = !transfers || !op.timed()                     ? nullptr
                              : callerLane == none || callerLane == op.lane ? m_main
                                                                            : m_chainOf[callerLane];
        findHandOff(chain, chain.nextTime(), caller);
        if (!m_unawaited[op.lane].empty() && op.timed())
            awaitTransfers(chain, index);
        if (transfers) {
            chain.nodeAt(chain.nextTime());
            m_streams->followGroup(index, [&](const Edge& edge) { chain.await(edge); });
        }
        chain.beginOp();
        if (caller && caller != &chain)
            m_unawaited[caller->lane()].push_back(index);
    }

    /// A transfer that ended before its caller needed it leaves no wait to see. Its result is taken to be needed by
    /// the next operator, but not within the backward pass, which DDP overlaps with it.
    void awaitTransfers(ThreadChain& chain, OpIndex next)
    {
        if ((chain.inBackward() || m_input.state.traits(next).backward) &&
            !contains(m_input.state.name(next), "copy_bucket_to_grad"))
            return;
        std::erase_if(m_unawaited[chain.lane()], [&](OpIndex transfer) {
            if (m_ops[transfer].end() > chain.nextTime())
                return false;
            chain.nodeAt(chain.nextTime());
            chain.await({m_sweep.graph.nodeOf[transfer], EdgeKind::HandOff, EdgeOrigin::Inferred});
            return true;
        });
    }

    /// Decides whether a thread, silent until `time`, was waiting for others, and if so makes the wait an edge.
    void findHandOff(ThreadChain& chain, Nanos time, ThreadChain* caller)
    {
        const Nanos since = chain.silentSince();
        const bool wakes =
            !chain.inAnyOp() && (caller || (&chain != m_main && (!chain.started() || time - since >= asleep)));
        if (time <= since || (time - since < noticeable && !wakes) || !chain.mayBeWaiting() || !m_infersHandOffs)
            return;
        std::vector<std::pair<NodeIndex, Nanos>> sources;
        if (wakes) {
            const auto other = std::ranges::find_if(m_active, [&](const ThreadChain* active) {
                return active != &chain && active->started() && !active->serves();
            });
            ThreadChain* from = caller ? caller : other != m_active.end() ? *other : m_main;
            if (from != &chain && from->started())
                sources.push_back(from->handOver(time, true));
        }
        for (ThreadChain* other : m_active) {
            const Nanos quiet = other->silentSince();
            // The autograd engine wakes its caller just before its last task is recorded as ended.
            const bool done = !other->inAnyOp() || (other->serves() && other->inBackward() && !chain.serves());
            const bool wentQuiet = other != &chain && quiet > since && quiet <= time && done && other->started();
            if (wentQuiet && !caller &&
                (other->serves() || quiet - std::max(since, other->busySince()) > (time - since) / 2))
                sources.push_back(other->handOver(time, false));
        }
        std::erase_if(sources, [&](const auto& source) { return source.first == none || source.second > time; });
        if (wakes)
            chain.wake(time);
        if (sources.empty())
            return;
        chain.block(std::ranges::max(sources, {}, &std::pair<NodeIndex, Nanos>::second).second);
        for (const auto& source : sources)
            chain.await({source.first, EdgeKind::HandOff, EdgeOrigin::Inferred});
    }

    /// Self time that joined an earlier node shifts what follows it a little, and waits would pass such shifts on.
    /// So a gap ends where it did, as long as the shift is that small. A larger one is real, and stays in the replay.
    void absorbShifts()
    {
        Graph& graph = m_sweep.graph;
        const Nanos smallShift = 10 * m_sweep.shortTime;
        std::vector<Nanos> finish(graph.size());
        for (NodeIndex index = 0; index < graph.size(); ++index) {
            Node& node = graph.nodes[index];
            Nanos ready = 0;
            for (const Edge& edge : graph.edgesTo(index))
                ready = std::max(ready, finish[edge.from]);
            if (const Nanos shift = node.role == NodeRole::Gap ? ready - (node.start - graph.begin) : 0;
                std::abs(shift) <= smallShift)
                node.duration = std::max<Nanos>(0, node.duration - shift);
            finish[index] = addTime(ready, node.duration);
        }
    }

    const GraphInput& m_input;
    const Column<Op>& m_ops;
    const Trace& m_trace;
    Sweep m_sweep;
    std::deque<ThreadChain> m_chains;
    std::vector<ThreadChain*> m_chainOf;
    std::vector<std::vector<OpIndex>> m_unawaited; ///< By calling thread: Gloo operators under way.
    ThreadChain* m_main = nullptr;                 ///< The thread that starts first.
    std::vector<ThreadChain*> m_active;            ///< The threads that ran last, latest first.
    std::vector<const Slot*> m_launches;
    std::optional<StreamChains> m_streams;
    bool m_infersHandOffs; ///< Not where ids repeat in linked JSON, whose times are then those of other operators.
};

} // namespace

Graph buildGraph(const GraphInput& input, Progress& progress)
{
    return Builder(input).run(progress);
}

} // namespace tracemend
