#include "core/target/Forecast.h"

#include "core/base/Text.h"
#include "core/graph/rules/Thresholds.h"
#include "core/replay/RunGraph.h"
#include "core/replay/UnitGraph.h"

#include <fmt/format.h>

#include <map>

namespace tracemend {
namespace {

/// The stretches of measured time in which a unit is taken.
class TakenTime {
public:
    /// Takes an interval, and returns how much of it was free.
    Nanos take(Nanos begin, Nanos end)
    {
        Nanos free = end - begin;
        auto next = m_ends.upper_bound(end);
        std::pair joined(begin, end);
        while (next != m_ends.begin() && std::prev(next)->second >= begin) {
            const auto [from, to] = *std::prev(next);
            free -= std::min(to, end) - std::max(from, begin);
            joined = {std::min(joined.first, from), std::max(joined.second, to)};
            m_ends.erase(std::prev(next));
        }
        m_ends.insert(next, joined);
        return free;
    }

private:
    std::map<Nanos, Nanos> m_ends; ///< By their begin.
};

class Forecaster {
public:
    Forecaster(const Model& model, bool dropHost, const Progress& progress)
        : m_model(model), m_graph(model.graph), m_dropHost(dropHost), m_progress(progress),
          m_communicates(model.state.communicatingOps()), m_durations(durationsOf(m_graph))
    {
    }

    Forecast run()
    {
        startOnIdleDevice();
        const NodeTimes times = runGraph(m_graph, m_durations, m_progress);
        const Nanos replayed = times.length();
        shortenGaps(times);

        Forecast prediction;
        UnitGraph units;
        m_graph.forEachNodeInOrder([&](NodeIndex index, const Node& node, std::span<const Edge> edges) {
            for (const Edge& edge : edges)
                units.addInput(m_graph.positionOf(edge.from));
            units.add(isDropped(node) ? Unit::Unlimited : unitOf(node), m_durations[index]);
            if (m_durations[index] != node.duration && !isDropped(node))
                prediction.shortened.push_back({m_graph.positionOf(index), m_durations[index]});
        });
        constexpr Nanos toleratedShare = 20;
        const Nanos simulated = units.run(m_progress);

        if (std::abs(simulated - replayed) > replayed / toleratedShare)
            prediction.problems.push_back(describeMismatch(units, simulated, replayed));
        std::erase_if(prediction.problems,
                      [this](const Problem& each) { return isAccepted(each, m_model.state.accepted); });
        return prediction;
    }

private:
    /// An ET that is read again has its gaps and backlogs as nodes with these names.
    bool isSynthetic(const Node& node, std::string_view name) const
    {
        return node.role == NodeRole::Op && m_model.state.ops[node.op].kind == OpKind::Synthetic &&
               m_model.state.name(node.op) == name;
    }
    bool isBacklog(const Node& node) const { return node.role == NodeRole::Backlog || isSynthetic(node, "[backlog]"); }
    bool isGap(const Node& node) const
    {
        return (node.role == NodeRole::Gap && operatorAround(m_model, node) == none) || isSynthetic(node, "[gap]");
    }
    bool isDropped(const Node& node) const { return m_dropHost && unitOf(node) == Unit::Host; }

    Unit unitOf(const Node& node) const
    {
        if ((node.role == NodeRole::Op || node.role == NodeRole::CommPart) && m_communicates[node.op]) {
            const auto comms = m_model.state.commsOf(node.op);
            const Comm& comm = node.role == NodeRole::CommPart ? comms[node.part()] : comms.back();
            return comm.type == CommType::Recv && comm.isComplete() ? Unit::Unlimited : Unit::Communication;
        }
        return node.track != none && m_model.trace->tracks[node.track].isStream ? Unit::Compute : Unit::Host;
    }

    /// Takes out the work that the device still had when the export begins, and the streams' waits behind it.
    void startOnIdleDevice()
    {
        Nanos backlogEnd = noTime;
        m_graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
            if (isBacklog(node))
                backlogEnd = std::max(backlogEnd, node.start + node.duration);
            if (isBacklog(node) || isDropped(node))
                m_durations[index] = 0;
        });
        m_graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
            if (unitOf(node) == Unit::Compute && node.start != noTime && node.start < backlogEnd && isGap(node))
                m_durations[index] = std::max<Nanos>(node.start + node.duration - backlogEnd, 0);
        });
    }

    /// A gap occupies its unit like any node, so it keeps only the time in which nothing else was measured there.
    /// Where gaps coincide, one on the critical path keeps the time, and else the shorter: a long one is most often a
    /// thread or a stream with no work.
    void shortenGaps(const NodeTimes& times)
    {
        std::map<Unit, TakenTime> taken;
        std::vector<NodeIndex> gaps;
        m_graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
            m_progress.check();
            if (node.start == noTime || m_durations[index] == 0)
                return;
            if (isGap(node))
                gaps.push_back(index);
            else
                taken[unitOf(node)].take(node.start, node.start + node.duration);
        });
        ByNode<bool> isCritical(m_graph.indexLimit());
        for (NodeIndex node = times.last; node != none; node = times.causeAmong(m_graph.edgesTo(node)))
            isCritical[node] = true;
        std::ranges::stable_sort(gaps, {},
                                 [&](NodeIndex gap) { return std::pair(!isCritical[gap], m_durations[gap]); });
        for (const NodeIndex gap : gaps) {
            m_progress.check();
            const Node& node = m_graph.node(gap);
            const Nanos end = node.start + node.duration;
            const Nanos free = taken[unitOf(node)].take(end - m_durations[gap], end);
            // The neighbours of a gap overlap it by the short times that are too small for a node of their own.
            if (m_durations[gap] - free > 2 * thresholds::shortestGap)
                m_durations[gap] = free;
        }
    }

    std::string findCause(const UnitGraph& units) const
    {
        const Nanos host = units.run(m_progress, Unit::Host);
        const Nanos compute = units.run(m_progress, Unit::Compute);
        const Nanos communication = units.run(m_progress, Unit::Communication);
        if (communication <= std::min(host, compute))
            return "Collectives and sends ran side by side, and the simulator runs one at a time.";
        if (compute <= host)
            return "Kernels ran side by side in several streams, and the simulator has one compute unit.";
        return "Threads ran side by side, and the simulator has one CPU unit. Exporting the device's nodes alone "
               "avoids that.";
    }

    Problem describeMismatch(const UnitGraph& units, Nanos simulated, Nanos replayed) const
    {
        const double error =
            static_cast<double>(simulated - replayed) / static_cast<double>(std::max<Nanos>(replayed, 1));
        Problem problem(ProblemKind::SimulatorMismatch, 1,
                        fmt::format("ASTRA-sim will replay {} as {} ({:+.0f}%)", durationText(replayed),
                                    durationText(simulated), 100 * error),
                        simulated > replayed ? findCause(units)
                                             : "A thread or a stream waited for no known reason while another worked, "
                                               "and the simulator cannot wait without holding up that work.");
        problem.rank = m_model.trace->rank;
        problem.suggestion = {
            "compare simulated runs with each other, and not with the measured time", {makeAcceptance(problem)}, false};
        return problem;
    }

    const Model& m_model;
    const Graph& m_graph;
    bool m_dropHost;
    const Progress& m_progress;
    ByOp<bool> m_communicates;
    ByNode<Nanos> m_durations;
};

} // namespace

Forecast predictSimulator(const Model& model, bool dropHost, const Progress& progress)
{
    return Forecaster(model, dropHost, progress).run();
}

} // namespace tracemend
