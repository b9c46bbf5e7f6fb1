#include "core/present/Review.h"

#include "core/base/Assert.h"
#include "core/base/Format.h"
#include "core/base/Text.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

using ChangeKind = Review::Change::Kind;

Repairs joined(Repairs first, const Repairs& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

bool timesDiffer(const Op& before, const Op& after)
{
    return before.start != after.start || before.duration != after.duration || before.badTime != after.badTime ||
           before.estimated != after.estimated;
}

std::string timeWords(const Op& op, const Op& other)
{
    if (!op.timed() || op.badTime)
        return "no valid time";
    const bool hasMoved = op.edited && other.timed() && !other.badTime && op.start != other.start;
    return durationText(op.duration) + (op.estimated ? ", estimated" : "") +
           (hasMoved ? ", moved by " + durationText(op.start - other.start) : "");
}

std::string commWords(const Repaired& state, OpIndex op)
{
    const auto comms = state.commsOf(op);
    if (comms.empty())
        return "compute";
    return comms[0].summary() + (comms[0].group.empty() ? "" : ", group " + shortened(comms[0].group));
}

template <typename Made>
concept HasTargets = requires(Made made)
{
    made.targets;
};
template <typename Made>
concept HasEdges = requires(Made made)
{
    made.edges;
};

/// Takes some ops and edges out of an action, and labels it anew. Each call returns whether anything is left of it.
struct Narrowing {
    const Trace& trace;
    const std::set<OpIndex>& ops;
    const std::set<OpEdge>& edges;
    std::string& label;

    template <HasTargets Made>
    bool operator()(Made& made) const
    {
        std::vector<OpIndex> kept = findOps(trace, made.targets).value_or(std::vector<OpIndex>());
        const std::size_t all = kept.size();
        if (std::erase_if(kept, [this](OpIndex op) { return ops.contains(op); }) == 0)
            return true;
        made.targets = offsetRangesOf(trace, kept);
        label += fmt::format(" (only {} of {})", grouped(kept.size()), grouped(all));
        return !kept.empty();
    }

    template <HasEdges Made>
    bool operator()(Made& made) const
    {
        const auto opsOf = [this](const std::pair<RecordOffset, RecordOffset>& edge) {
            return OpEdge(findOp(trace, edge.first), findOp(trace, edge.second));
        };
        std::erase_if(made.edges, [&](const auto& edge) { return edges.contains(opsOf(edge)); });
        std::vector<OpEdge> kept;
        std::ranges::transform(made.edges, std::back_inserter(kept), opsOf);
        label = labelOf(Made::label, trace, kept);
        return !kept.empty();
    }

    template <typename Made>
    bool operator()(Made&) const
    {
        return true;
    }
};

} // namespace

Review::Review(std::shared_ptr<const Trace> trace, const Repairs& base, Repairs repairs)
    : m_trace(std::move(trace)), m_repairs(std::move(repairs)),
      m_before(applyRepairs(*m_trace, repairsOfRank(base, m_trace->rank))),
      m_after(applyRepairs(*m_trace, repairsOfRank(joined(base, m_repairs), m_trace->rank)))
{
    compareOps();
    compareCommunication();
    compareEdges();
}

Review::Review(const RankScene& scene)
    : m_trace(scene.model().trace), m_before(scene.model().state), m_after(scene.model().state)
{
    for (const auto& [from, to] : scene.cutEdges)
        m_changes.push_back({ChangeKind::EdgeTrimmed, to, from});
}

void Review::compareOps()
{
    m_after.ops.forEachDifference(m_before.ops, [this](OpIndex index) {
        const Op& before = m_before.ops[index];
        const Op& after = m_after.ops[index];
        if (before.dropped != after.dropped || before.shadowed != after.shadowed)
            m_changes.push_back({ChangeKind::Export, index});
        else if (before.parent != after.parent)
            m_changes.push_back({ChangeKind::Parent, index, after.parent});
        else if (timesDiffer(before, after))
            m_changes.push_back({ChangeKind::Time, index});
    });
}

void Review::compareCommunication()
{
    std::set<OpIndex> edited;
    for (const Repaired* state : {&m_before, &m_after}) {
        for (const Comm& comm : state->comms) {
            if (!std::ranges::equal(m_before.commsOf(comm.op), m_after.commsOf(comm.op)))
                edited.insert(comm.op);
        }
    }
    for (const OpIndex op : edited)
        m_changes.push_back({ChangeKind::Communication, op});
}

void Review::compareEdges()
{
    const auto addedIn = [](const Repaired& state) {
        std::set<OpEdge> edges;
        for (const Dependency& edge : state.added) {
            if (edge.kind == EdgeKind::Data)
                edges.emplace(edge.from, edge.to);
        }
        return edges;
    };
    const auto addNew = [this](ChangeKind kind, const std::set<OpEdge>& after, const std::set<OpEdge>& before) {
        for (const OpEdge& edge : after) {
            if (!before.contains(edge))
                m_changes.push_back({kind, edge.second, edge.first});
        }
    };
    const auto danglingIn = [](const Repaired& state) {
        std::set<OpEdge> edges;
        for (const DanglingDependency& edge : state.dangling)
            edges.emplace(none, edge.op);
        return edges;
    };
    addNew(ChangeKind::EdgeAdded, addedIn(m_after), addedIn(m_before));
    addNew(ChangeKind::EdgeRemoved, m_after.removed, m_before.removed);
    addNew(ChangeKind::AbsentEdge, danglingIn(m_before), danglingIn(m_after));
}

Review::Words Review::wordsOf(const Change& change) const
{
    const auto label = [this](OpIndex op) { return op == none ? "none" : opLabel(*m_trace, op); };
    const Op& before = m_before.ops[change.op];
    const Op& after = m_after.ops[change.op];
    const std::string op = label(change.op);
    const auto fate = [](const Op& each) { return each.dropped ? "dropped" : each.shadowed ? "left out" : "kept"; };
    switch (change.kind) {
    case ChangeKind::Parent:
        return {(after.onDevice() ? "Launcher of " : "Caller of ") + op, label(before.parent), label(after.parent)};
    case ChangeKind::Time:
        return {op, timeWords(before, before), timeWords(after, before)};
    case ChangeKind::Export:
        return {op, fate(before), fate(after)};
    case ChangeKind::Communication:
        return {op, commWords(m_before, change.op), commWords(m_after, change.op)};
    case ChangeKind::AbsentEdge:
        return {op, "waits for an absent node", "does not"};
    case ChangeKind::EdgeAdded:
        return {op, "no edge", "waits for " + label(change.other)};
    case ChangeKind::EdgeRemoved:
    case ChangeKind::EdgeTrimmed:
        return {op, "waits for " + label(change.other), "does not"};
    }
    TRACEMEND_UNREACHABLE();
}

std::string Review::remark() const
{
    if (m_before.trim != m_after.trim)
        return fmt::format("Before: {}. After: {}.", makeTrim(m_before.trim).label, makeTrim(m_after.trim).label);
    if (!m_changes.empty())
        return "";
    if (m_repairs.empty())
        return "The trim cuts no edge.";
    if (m_repairs[0].reach() == Reach::World)
        return "It changes which ranks are exported, and no op of this one.";
    if (!m_repairs[0].forAllRanks() && m_repairs[0].rank != m_trace->rank)
        return fmt::format("It changes rank {}, and no op of this one.", m_repairs[0].rank);
    return "No op changes: the export stays as it is.";
}

bool Review::isDivisible() const
{
    const auto hasParts = [](const Repair& repair) {
        return std::visit(
            []<typename Made>(const Made&) {
                return HasEdges<Made> || (HasTargets<Made> && !std::same_as<Made, action::Match>);
            },
            repair.action);
    };
    return !m_repairs.empty() && std::ranges::all_of(m_repairs, hasParts);
}

Repairs Review::repairsWithout(const std::set<std::size_t>& unwanted) const
{
    std::set<OpIndex> ops;
    std::set<OpEdge> edges;
    for (const std::size_t at : unwanted) {
        ops.insert(m_changes[at].op);
        edges.emplace(m_changes[at].other, m_changes[at].op);
    }
    Repairs kept;
    for (Repair repair : m_repairs) {
        const bool stays = unwanted.empty() || repair.rank != m_trace->rank ||
                           std::visit(Narrowing{*m_trace, ops, edges, repair.label}, repair.action);
        if (stays)
            kept.push_back(std::move(repair));
    }
    return kept;
}

} // namespace tracemend
