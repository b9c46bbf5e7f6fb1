#include "core/graph/builder/GraphBuilder.h"

#include "core/base/SortedRows.h"
#include "core/graph/EditEdges.h"
#include "core/graph/FitGaps.h"
#include "core/graph/builder/StreamChains.h"
#include "core/graph/rules/GlooWaits.h"
#include "core/graph/rules/ThreadHandOffs.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;
using Step = ThreadChain::Step;

// The builder merges several sequences by time: each thread's operators and waits, and the launches of all streams.
// It always takes the earliest step that is left, so whatever a node depends on has its node already, and the graph
// comes out in the order of the export.
//
//   thread    [op a      [op b]      launch      ]   wait . . . . [op c]
//   nodes     a -> b -> (a, continued) ------------------------> c
//   stream                            \-> (gap) -> kernel ------/
//
// ThreadChain and StreamChains make the nodes of a thread and a stream. The rules have found most waits beforehand.
// Those between threads depend on what is exported, so their rules are asked at each step.
class Builder {
public:
    explicit Builder(BuildContext& build)
        : m_input(build.input), m_ops(m_input.ops), m_trace(build.trace), m_build(build),
          m_launches(m_input.schedule->byLaunch), m_threads(build)
    {
    }

    void run(const Progress& progress)
    {
        Graph& graph = m_build.graph;
        graph.begin = m_input.frame.begin;
        graph.nodeOf.assign(m_ops.size(), none);
        graph.nodeOf[m_trace.process] = graph.add({noTime, 0, m_trace.process});
        m_build.state.threads.resize(m_input.frame.threads.size());
        for (Index number = 0; number < m_input.frame.threads.size(); ++number) {
            ThreadChain& chain = m_threads.chains.emplace_back(m_build, number);
            m_threads.ofTrack[chain.track()] = &chain;
        }
        m_threads.main = m_threads.chains.empty() ? nullptr : &m_threads.chains[m_input.frame.main];
        m_streams.emplace(m_build);
        skipUnkeptLaunches();
        merge(progress);
    }

private:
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

    void merge(const Progress& progress)
    {
        const auto order = [this](const ThreadChain* a, const ThreadChain* b) { return later(a, b); };
        ThreadChain* current = nullptr;
        std::vector<ThreadChain*> waiting;
        for (ThreadChain& chain : m_threads.chains) {
            if (chain.nextStep() != Step::Done)
                waiting.push_back(&chain);
        }
        std::ranges::make_heap(waiting, order);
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
            progress.check();
            step(current);
            if (current && current->nextStep() == Step::Done) {
                current->finish();
                current = nullptr;
            }
        }
    }

    /// Takes the next launch, or the next step of the thread whose turn it is.
    void step(ThreadChain* current)
    {
        if (m_launch < m_launches.size() && launchIsDue(*m_launches[m_launch], current)) {
            addLaunch(*m_launches[m_launch++]);
            skipUnkeptLaunches();
            return;
        }
        takeStep(*current);
        current->plan();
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
        ThreadChain* thread = slot.thread == none ? nullptr : m_threads.ofTrack[slot.thread];
        if (thread && slot.start != maxTime) {
            findHandOff(m_threads, *thread, slot.launched, nullptr);
            noteActive(*thread);
        }
        m_streams->add(slot, thread && slot.start != maxTime ? thread->nodeAt(slot.launched) : none);
    }

    void takeStep(ThreadChain& chain)
    {
        if (chain.nextStep() == Step::BeginOp) {
            beginOperator(m_threads, *m_streams, chain);
            return;
        }
        findHandOff(m_threads, chain, chain.nextTime(), nullptr);
        if (chain.nextStep() == Step::EndOp) {
            endOperator(m_threads, chain);
        } else if (chain.nextStep() == Step::BeginWait) {
            chain.beginWait(m_streams->forEachAwaited(chain.nextWait(), [](NodeIndex) {}));
        } else {
            const HostWait& wait = chain.nextWait();
            chain.endWait();
            m_streams->forEachAwaited(wait, [&](NodeIndex node) {
                chain.await({node, EdgeKind::HostWait, wait.origin});
            });
        }
    }

    const BuildInput& m_input;
    const OpRows& m_ops;
    const Trace& m_trace;
    BuildContext& m_build;
    std::span<const Slot* const> m_launches;
    Index m_launch = 0;
    Threads m_threads;
    std::optional<StreamChains> m_streams;
};

} // namespace

Graph buildGraph(const Repaired& state, const Scope& scope, const Dependencies& dependencies, const Progress& progress)
{
    const BuildInput input = gatherInput(state, scope, dependencies);
    BuildContext build{state.trace, input};
    Builder(build).run(progress);
    Graph graph = std::move(build.graph);
    fitGaps(graph, thresholds::absorbedShift * input.frame.shortTime, progress);

    std::vector<Dependency> stored = std::move(build.lateEdges);
    stored.insert(stored.end(), state.trace.stored.begin(), state.trace.stored.end());
    if (!stored.empty() || !state.added.empty() || !state.removed.empty())
        editEdges(graph, stored, state.added, state.removed);
    return graph;
}

} // namespace tracemend
