#include "core/import/link/NestByTime.h"

namespace tracemend {
namespace {

/// Goes through one thread's operators in the order of time.
class ThreadNester {
public:
    ThreadNester(OpRows& ops, OpIndex root, ByOp<bool>& placed) : m_ops(ops), m_root(root), m_placed(placed) {}

    void add(OpIndex op)
    {
        // The scopes with no time that the host trace has between the operator and its nearest timed caller.
        m_scopes.clear();
        OpIndex stated = m_ops[op].parent;
        for (; isScopeWithoutTime(stated, op) && m_scopes.size() < mostScopes; stated = m_ops[stated].parent)
            m_scopes.push_back(stated);

        std::size_t depth = depthOfCaller(op, stated);
        for (; !m_scopes.empty() && depth < m_path.size() && m_path[depth] == m_scopes.back(); ++depth)
            m_scopes.pop_back();
        m_path.resize(depth);
        for (auto scope = m_scopes.rbegin(); scope != m_scopes.rend(); ++scope) {
            // A scope that began before the previous operator, and is not around it, had ended.
            if (!m_placed[*scope] && m_ops[*scope].id >= m_lastId)
                open(*scope);
        }
        open(op);
        m_lastId = m_ops[op].id;
    }

private:
    static constexpr std::size_t mostScopes = 256;

    bool isScopeWithoutTime(OpIndex scope, OpIndex op) const
    {
        return scope != none && !m_ops[scope].event && !m_ops[scope].isRoot() && m_ops[scope].track == m_ops[op].track;
    }

    /// How much of the path stays open for an operator: up to the innermost timed operator that is around it.
    std::size_t depthOfCaller(OpIndex index, OpIndex stated) const
    {
        const Op& op = m_ops[index];
        const bool trustsHost = stated != none && !op.unrecorded;
        for (std::size_t depth = m_path.size(); depth > 0; --depth) {
            const Op& open = m_ops[m_path[depth - 1]];
            if (!open.event)
                continue;
            // On a coarse clock neighbours touch, and only the host trace can tell them from callers.
            const bool confirmed =
                trustsHost && m_path[depth - 1] == stated && (op.start <= open.end() || op.badTime || open.badTime);
            const bool around = !op.badTime && !open.badTime && op.start < open.end() && op.end() <= open.end();
            const bool surelyAround =
                around && (!trustsHost || op.start + microsecond < open.end() || op.duration > microsecond);
            if (confirmed || surelyAround)
                return depth;
        }
        return 0;
    }

    void open(OpIndex op)
    {
        const OpIndex parent = m_path.empty() ? m_root : m_path.back();
        if (m_ops[op].parent != parent)
            m_ops.edit(op).parent = parent;
        m_placed[op] = true;
        m_path.push_back(op);
    }

    OpRows& m_ops;
    OpIndex m_root;
    ByOp<bool>& m_placed;
    std::vector<OpIndex> m_path; ///< The previous operator, and all that is around it, outermost first.
    std::vector<OpIndex> m_scopes;
    std::uint64_t m_lastId = 0;
};

} // namespace

void nestByTime(OpRows& ops, const LinkInput& input, const HostLinks& links, const Trace& trace)
{
    const auto rootOf = [&](TrackIndex track) {
        return track == none || trace.tracks[track].root == none ? trace.process : trace.tracks[track].root;
    };
    ByOp<bool> placed(ops.size());
    for (TrackIndex track{0}; track < input.tree.byTrack.size(); ++track) {
        ThreadNester nester(ops, rootOf(track), placed);
        for (const Index event : input.tree.byTrack[track]) {
            input.progress.check();
            if (const OpIndex op = links.opOf[event]; op != none && !ops[op].shadowed)
                nester.add(op);
        }
    }
    // Of the rest nothing is known but that a caller begins first, and so has the lower id.
    for (OpIndex index{0}; index < ops.size(); ++index) {
        const Op& op = ops[index];
        if (placed[index] || op.parent == none || op.isRoot() || op.foreign)
            continue;
        if (const Op& parent = ops[op.parent]; parent.kind == OpKind::Operator && parent.id >= op.id)
            ops.edit(index).parent = rootOf(op.track);
    }
}

} // namespace tracemend
