#include "core/graph/rules/CallOrder.h"

#include <utility>

namespace tracemend {
namespace {

class Orderer {
public:
    Orderer(const Repaired& state, const Progress& progress)
        : m_ops(state.ops), m_trace(state.trace), m_progress(progress), m_firstChild(m_trace.eventOnlyBegin, none),
          m_nextSibling(m_trace.eventOnlyBegin, none), m_seen(m_trace.eventOnlyBegin)
    {
    }

    CallOrder run()
    {
        std::vector<OpIndex> outermost;
        std::vector<Index> sizes(m_trace.tracks.size());
        for (auto at = m_trace.byId.rbegin(); at != m_trace.byId.rend(); ++at) {
            m_progress.check();
            const Op& op = m_ops[*at];
            if (op.track == none)
                continue;
            ++sizes[op.track];
            if (op.parent == none || m_ops[op.parent].track != op.track || m_ops[op.parent].isRoot())
                outermost.push_back(*at);
            else
                m_nextSibling[*at] = std::exchange(m_firstChild[op.parent], *at);
        }
        m_order.byTrack.resize(sizes.size());
        for (TrackIndex track{0}; track < sizes.size(); ++track)
            m_order.byTrack[track].reserve(sizes[track]);
        for (const bool roots : {true, false}) {
            for (auto first = outermost.rbegin(); first != outermost.rend(); ++first) {
                if (m_ops[*first].isRoot() == roots)
                    walk(*first);
            }
        }
        for (const OpIndex op : m_trace.byId) {
            if (!m_seen[op] && m_ops[op].track != none)
                enterLoop(op);
        }
        return std::move(m_order);
    }

private:
    void walk(OpIndex first)
    {
        std::vector<CallOrder::Entry>& entries = m_order.byTrack[m_ops[first].track];
        m_seen[first] = true;
        entries.push_back({first, 0});
        m_pending.assign(1, m_firstChild[first]);
        while (!m_pending.empty()) {
            m_progress.check();
            const OpIndex op = m_pending.back();
            if (op == none) {
                m_pending.pop_back();
                continue;
            }
            m_pending.back() = m_nextSibling[op];
            if (m_seen[op])
                continue;
            m_seen[op] = true;
            entries.push_back({op, static_cast<Index>(m_pending.size())});
            m_pending.push_back(m_firstChild[op]);
        }
    }

    /// Damaged input can make operators each other's ancestors. Neither they nor what they call lie under an outermost
    /// operator, so the walks have missed them. This follows the parents of such an op at two speeds until both meet,
    /// which is inside the loop, and walks from the member with the lowest id.
    void enterLoop(OpIndex op)
    {
        OpIndex fast = m_ops[op].parent;
        for (; op != fast; op = m_ops[op].parent)
            fast = m_ops[m_ops[fast].parent].parent;
        OpIndex lowest = op;
        for (OpIndex member = m_ops[op].parent; member != op; member = m_ops[member].parent)
            lowest = m_ops[member].id < m_ops[lowest].id ? member : lowest;
        walk(lowest);
    }

    const OpRows& m_ops;
    const Trace& m_trace;
    const Progress& m_progress;
    std::vector<OpIndex> m_firstChild;
    std::vector<OpIndex> m_nextSibling;
    std::vector<bool> m_seen;
    std::vector<OpIndex> m_pending;
    CallOrder m_order;
};

} // namespace

CallOrder orderCalls(const Repaired& state, const Progress& progress)
{
    return Orderer(state, progress).run();
}

} // namespace tracemend
