#include "core/import/link/UnrecordedOperators.h"

#include "core/base/Format.h"

#include <fmt/format.h>

#include <map>

namespace tracemend {
namespace {

/// Events with no record that follow each other on one thread, with the linked operators around them.
struct Run {
    TrackIndex track = none;
    std::uint64_t idBefore = 0;
    std::uint64_t idAfter = noId;
    std::vector<Index> events;
    std::vector<OpIndex> ops;
    Nanos end = noTime;
};

class Adder {
public:
    Adder(OpRows& ops, const LinkInput& input, const Overlap& overlap, HostLinks& links, Trace& trace)
        : m_ops(ops), m_input(input), m_events(input.device.operators), m_overlap(overlap), m_links(links),
          m_trace(trace)
    {
    }

    void run()
    {
        for (const std::vector<Index>& track : m_input.tree.byTrack)
            findRuns(track);
        if (m_runs.empty())
            return;
        listUntimed();
        std::erase_if(m_runs, [this](const Run& each) { return hasUntimedRecord(each); });
        for (Run& each : m_runs)
            addOperators(each);
        orderById();
        replacePlaceholders();
        removeReplaced();
    }

private:
    bool canStandAlone(const Event& event) const
    {
        const bool isOperator = event.category == Category::Operator || m_input.names.traits(event.name).gloo;
        return isOperator && !event.unfinished && !event.badTime && m_overlap.contains(event.start) &&
               m_overlap.contains(std::max(event.start, event.end() - 1));
    }

    void findRuns(const std::vector<Index>& track)
    {
        std::uint64_t lastId = 0;
        bool open = false;
        for (const Index row : track) {
            m_input.progress.check();
            if (const OpIndex op = m_links.opOf[row]; op != none) {
                lastId = m_ops[op].id;
                if (open)
                    m_runs.back().idAfter = lastId;
                open = false;
            } else if (canStandAlone(m_events[row])) {
                if (!open)
                    m_runs.push_back({m_events[row].track, lastId});
                open = true;
                m_runs.back().events.push_back(row);
                m_runs.back().end = std::max(m_runs.back().end, m_events[row].end());
            }
        }
    }

    void listUntimed()
    {
        for (const OpIndex index : m_trace.byId) {
            const Op& op = m_ops[index];
            if (op.kind == OpKind::Placeholder)
                m_placeholders[{op.track, op.id}] = index;
            else if (op.kind == OpKind::Operator && !op.event && !op.foreign && !op.shadowed)
                m_untimed[{op.track, op.id}] = index;
        }
    }

    using ByPlace = std::map<std::pair<TrackIndex, std::uint64_t>, OpIndex>;

    static ByPlace within(const ByPlace& ops, const Run& run)
    {
        if (run.idAfter <= run.idBefore)
            return {};
        return {ops.upper_bound({run.track, run.idBefore}), ops.lower_bound({run.track, run.idAfter})};
    }

    bool hasUntimedRecord(const Run& run) const { return !within(m_untimed, run).empty(); }

    void addOperators(Run& run)
    {
        // The first operators of a thread take their place just before the one that follows them.
        const bool comesFirst = run.idBefore == 0 && run.idAfter != 0 && run.idAfter != noId;
        const std::uint64_t id = comesFirst ? run.idAfter - 1 : run.idBefore;
        for (const Index row : run.events) {
            Op op = opOfEvent(m_events[row]);
            op.id = id;
            op.unrecorded = true;
            op.evidence = Evidence::OwnEvent;
            op.parent = m_trace.process;
            run.ops.push_back(m_ops.append(op));
            m_links.eventOf.push_back(none);
            m_links.evidence.emplace_back();
            m_links.link(run.ops.back(), row, Evidence::OwnEvent);
        }
        for (const auto& entry : within(m_placeholders, run))
            m_replacedBy[entry.second] = &run;
    }

    void orderById()
    {
        std::vector<OpIndex>& byId = m_trace.byId;
        const std::ptrdiff_t known = std::ssize(byId);
        for (const Run& run : m_runs)
            byId.insert(byId.end(), run.ops.begin(), run.ops.end());
        const auto lower = [this](OpIndex a, OpIndex b) { return m_ops[a].id < m_ops[b].id; };
        std::stable_sort(byId.begin() + known, byId.end(), lower);
        std::inplace_merge(byId.begin(), byId.begin() + known, byId.end(), lower);
    }

    /// The observer never pops an operator that an exception passed through, so operators that begin after its end
    /// still name it as their parent.
    void replacePlaceholders()
    {
        std::size_t unwound = 0;
        for (OpIndex op{0}; op < m_trace.madeBegin && !m_replacedBy.empty(); ++op) {
            const auto found = m_replacedBy.find(m_ops[op].parent);
            if (found == m_replacedBy.end())
                continue;
            const Run& run = *found->second;
            m_ops.edit(op).parent = run.ops.back();
            if (m_ops[op].start < run.end || m_ops[run.ops.back()].unwound)
                continue;
            for (const OpIndex added : run.ops)
                m_ops.edit(added).unwound = true;
            unwound += run.ops.size();
        }
        if (unwound > 0)
            m_trace.notes.push_back(
                fmt::format("Rank {}: an exception passed through {}, as activation checkpointing "
                            "makes it do. The host trace has no record of such an operator, so it is "
                            "taken from the device trace.",
                            m_trace.rank, counted(unwound, "operator")));
    }

    void removeReplaced()
    {
        if (m_replacedBy.empty())
            return;
        const OpIndex first = m_trace.madeBegin;
        std::vector<OpIndex> moved;
        OpIndex end = first;
        for (OpIndex op = first; op < m_ops.size(); ++op) {
            const bool stays = !m_replacedBy.contains(op);
            moved.push_back(stays ? end : none);
            if (!stays)
                continue;
            m_ops.edit(end) = m_ops[op];
            m_links.eventOf[end] = m_links.eventOf[op];
            ++end;
        }
        m_ops.truncate(end);

        const auto follow = [&](OpIndex& op) {
            if (op != none && op >= first)
                op = moved[op - first];
        };
        for (OpIndex op{0}; op < m_ops.size(); ++op)
            follow(m_ops.edit(op).parent);
        std::ranges::for_each(m_links.opOf, follow);
        std::ranges::for_each(m_trace.byId, follow);
        std::erase(m_trace.byId, none);
        follow(m_trace.process);
    }

    OpRows& m_ops;
    const LinkInput& m_input;
    const Column<Event>& m_events;
    const Overlap& m_overlap;
    HostLinks& m_links;
    Trace& m_trace;
    std::vector<Run> m_runs;
    ByPlace m_placeholders;
    ByPlace m_untimed;
    std::unordered_map<OpIndex, const Run*> m_replacedBy;
};

} // namespace

void addUnrecordedOperators(OpRows& ops, const LinkInput& input, const Overlap& overlap, HostLinks& links, Trace& trace)
{
    Adder(ops, input, overlap, links, trace).run();
}

} // namespace tracemend
