#include "core/graph/builder/GraphBuilder.h"

#include "core/base/SortedRows.h"
#include "core/graph/EditEdges.h"
#include "core/graph/FitGaps.h"
#include "core/graph/builder/Resumption.h"
#include "core/graph/builder/StreamChains.h"
#include "core/graph/rules/GlooWaits.h"
#include "core/graph/rules/ThreadHandOffs.h"
#include "core/graph/rules/Thresholds.h"

#include <numeric>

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
//
// After each page the builder saves its state. The next build of the same trace begins at the last page before its
// input differs, and stops once it is in a saved state again with the same input ahead; see Resumption.
class Builder {
public:
    Builder(const Trace& trace, BuildLog& log, Index pageFill)
        : m_input(log.input), m_ops(m_input.ops), m_trace(trace), m_build{trace, log},
          m_launches(m_input.schedule->byLaunch), m_threads(m_build), m_pageFill(pageFill)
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
            ThreadChain& chain = m_threads.chains.emplace_back(m_build, number);
            m_threads.ofTrack[chain.track()] = &chain;
        }
        m_threads.main = m_threads.chains.empty() ? nullptr : &m_threads.chains[m_input.frame.main];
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
        for (const ThreadChain& chain : m_threads.chains)
            all.insert(all.end(), {chain.cursors().first, chain.cursors().second});
        all.push_back(m_launch);
        return all;
    }

    void restore(const Checkpoint& checkpoint)
    {
        m_build.state = checkpoint.state; // of the same sizes, so that the chains' references hold
        auto cursor = checkpoint.cursors.begin();
        for (ThreadChain& chain : m_threads.chains) {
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
        ThreadChain* current = m_build.state.current == none ? nullptr : &m_threads.chains[m_build.state.current];
        std::vector<ThreadChain*> waiting;
        for (ThreadChain& chain : m_threads.chains) {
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
    BuildContext m_build;
    std::span<const Slot* const> m_launches;
    Index m_launch = 0;
    Threads m_threads;
    std::optional<StreamChains> m_streams;
    std::optional<Resumption> m_resumption;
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
