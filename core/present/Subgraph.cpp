#include "core/present/Subgraph.h"

#include "core/base/Format.h"
#include "core/present/Arguments.h"
#include "core/present/Loops.h"
#include "core/present/RelatedOps.h"
#include "core/present/Structure.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

using Shape = Subgraph::Shape;

class Extractor {
public:
    Extractor(const RankScene& scene, const SubgraphRequest& request, const Progress& progress)
        : m_scene(scene), m_model(scene.model()), m_request(request), m_progress(progress),
          m_graph(request.preview ? m_model.graph : scene.untrimmed->graph)
    {
    }

    Subgraph run()
    {
        if (m_request.mode == SubgraphRequest::Mode::Cycle)
            showLoop(m_model.cycles[m_request.cycle], m_request.focus.front());

        else
            showNeighbourhood();
        return std::move(m_result);
    }

private:
    OpDependency opsOf(const NodeEdge& edge) const
    {
        return {m_graph.node(edge.from).op, m_graph.node(edge.to).opReached(), edge.kind, edge.origin};
    }

    /// Only the preview of the export shows that a device op also follows the last thing that its launcher called.
    bool isHidden(const NodeEdge& edge) const
    {
        const EdgeKind kind = shownKind(m_model, opsOf(edge));
        return m_request.hiddenKinds[static_cast<std::size_t>(kind)] || (kind != edge.kind && !m_request.preview);
    }

    Index addBox(Subgraph::Box box)
    {
        m_result.boxes.push_back(std::move(box));
        return static_cast<Index>(m_result.boxes.size() - 1);
    }

    Index addOp(OpIndex index)
    {
        const Op& op = m_scene.op(index);
        const std::string track = op.track == none ? "" : shortened(m_scene.roles[op.track].title, 30);
        if (op.isRoot())
            return addBox({Shape::Op, index, op.kind == OpKind::Process ? "process" : track, ""});
        const std::string time = op.timed() || op.duration > 0 ? durationText(op.duration) : "no time";
        return addBox({op.kind == OpKind::Synthetic ? Shape::Gap : Shape::Op, index,
                       boxTitle(m_model.state.name(index)), time + " \u00B7 " + track});
    }

    Index boxOf(NodeIndex index)
    {
        const auto [found, added] = m_boxes.try_emplace(index, none);
        const Node& node = m_graph.node(index);
        if (added && node.role == NodeRole::Op)
            found->second = addOp(node.op);
        else if (const OpIndex op = added ? operatorAround(m_model, node) : none; op != none)
            found->second = addBox(
                {Shape::Gap, none, shortened(m_model.state.name(op), 18) + ", continued", durationText(node.duration)});
        else if (added)
            found->second = addBox({Shape::Gap, none,
                                    node.role == NodeRole::Gap       ? "gap"
                                    : node.role == NodeRole::Backlog ? "backlog"
                                                                     : "batched transfer",
                                    durationText(node.duration)});
        return found->second;
    }

    Subgraph::Arrow* addArrow(Index from, Index to, EdgeKind kind, EdgeOrigin origin, bool faint = false)
    {
        if (!m_arrows.emplace(from, to).second)
            return nullptr;
        const OpIndex source = m_result.boxes[from].op;
        const OpIndex target = m_result.boxes[to].op;
        const bool cut = !faint && source != none && target != none &&
                         (m_model.scope.statuses[source] == ExportStatus::Trimmed) !=
                             (m_model.scope.statuses[target] == ExportStatus::Trimmed);
        return &m_result.arrows.emplace_back(
            Subgraph::Arrow{from, to, kind, origin, false, faint || cut, cut ? "cut by the trim" : ""});
    }

    void showLoop(const Cycle& cycle, OpIndex through)
    {
        constexpr std::size_t longLoop = 6;
        constexpr std::size_t mostBoxes = 120;
        const std::vector<OpDependency> loop = loopThrough(m_model.graph, cycle, through, m_progress);
        std::set<OpEdge> cut;
        for (const OpDependency& edge : cycle.cut)
            cut.emplace(edge.from, edge.to);
        const auto isCut = [&](std::size_t at) { return cut.contains({loop[at].from, loop[at].to}); };
        // Op `at` is where edge `at` starts. It is plain if the loop merely passes through it.
        const auto plain = [&](std::size_t at) {
            const auto ordinary = [&](std::size_t edge) {
                return !isCut(edge) && m_scene.op(loop[edge].from).track == m_scene.op(loop[edge].to).track;
            };
            return at > 0 && loop.size() > longLoop &&
                   ((ordinary(at - 1) && ordinary(at)) || (m_result.boxes.size() > mostBoxes && at + 1 < loop.size()));
        };
        std::vector<std::pair<Index, std::size_t>> steps; // a box, and the edge that leaves it
        for (std::size_t at = 0, end = 0; at < loop.size(); at = end) {
            for (end = at + 1; plain(at) && end < loop.size() && plain(end);)
                ++end;
            steps.emplace_back(end - at > 1
                                   ? addBox({Shape::Chain, loop[at].from, counted(end - at, "node"), "in plain order"})
                                   : addOp(loop[at].from),
                               end - 1);
        }
        for (std::size_t at = 0; at < steps.size(); ++at) {
            const OpDependency& edge = loop[steps[at].second];
            if (Subgraph::Arrow* arrow =
                    addArrow(steps[at].first, steps[(at + 1) % steps.size()].first, edge.kind, edge.origin)) {
                arrow->suggestedCut = isCut(steps[at].second);
                arrow->label = fmt::format("{}{}, {}", arrow->suggestedCut ? "cut: " : "", describe(edge.kind),
                                           describe(edge.origin));
            }
        }
        m_result.caption = fmt::format("A loop through {} of the cycle's {}", grouped(loop.size()),
                                       counted(cycle.members.size(), "node"));
        if (cycle.cut.size() > 1)
            m_result.caption += fmt::format(". J steps through the loops of its {} cuts", grouped(cycle.cut.size()));
    }

    /// An op that is not in the graph is shown between its neighbours in the stream.
    std::vector<NodeIndex> showLeftOut(OpIndex op)
    {
        const Index box = addOp(op);
        m_result.caption = fmt::format("Not in the export: {}", describe(m_model.scope.statuses[op]));
        const DeviceSchedule::Slot* slot = m_scene.op(op).onDevice() ? m_model.schedule->slot(op) : nullptr;
        std::vector<NodeIndex> around;
        if (!slot)
            return around;
        const DeviceSchedule::Stream& stream = m_model.schedule->byTrack[m_scene.op(op).track];
        const auto inGraph = [this](const DeviceSchedule::Slot& other) { return m_graph.nodeOf[other.op] != none; };
        const auto here = stream.begin() + (slot - stream.data());
        if (const auto before = std::find_if(std::make_reverse_iterator(here), stream.rend(), inGraph);
            before != stream.rend())
            addArrow(boxOf(around.emplace_back(m_graph.nodeOf[before->op])), box, EdgeKind::StreamOrder,
                     EdgeOrigin::Inferred, true);
        if (const auto after = std::find_if(here, stream.end(), inGraph); after != stream.end())
            addArrow(box, boxOf(around.emplace_back(m_graph.nodeOf[after->op])), EdgeKind::StreamOrder,
                     EdgeOrigin::Inferred, true);
        return around;
    }

    void showNeighbourhood()
    {
        std::vector<NodeIndex> focus;
        int depth = m_request.depth;
        for (const OpIndex op : m_request.focus) {
            if (m_graph.nodeOf[op] != none) {
                boxOf(focus.emplace_back(m_graph.nodeOf[op]));
            } else if (op == m_request.focus.front()) {
                focus = showLeftOut(op);
                depth = std::max(1, depth - 2);
            }
        }
        grow(focus, depth, false);
        grow(focus, depth, true);
        std::vector<NodeIndex> shown;
        for (const auto& entry : m_boxes)
            shown.push_back(entry.first);
        for (const NodeEdge& edge : edgesInto(m_graph, shown, !m_request.preview)) {
            if (!m_boxes.contains(edge.from) || isHidden(edge))
                continue;
            const OpDependency ops = opsOf(edge);
            Subgraph::Arrow* arrow =
                addArrow(m_boxes[edge.from], m_boxes[edge.to], shownKind(m_model, ops), edge.origin);
            if (arrow && edge.kind == EdgeKind::Tensor && arrow->label.empty() && ops.from != none && ops.to != none)
                arrow->label = sharedTensor(m_model, ops.from, ops.to);
        }
    }

    /// Every op has a caller; following them all would bury the order. A first child's call edge is its order too.
    bool isMereCall(const NodeEdge& edge) const
    {
        return edge.kind == EdgeKind::Call && std::ranges::any_of(m_graph.edgesTo(edge.to), [&](const Edge& input) {
                   return input.data && input.kind != EdgeKind::Call;
               });
    }

    /// One more level than is shown is looked at, to count what the stubs hide.
    void grow(std::vector<NodeIndex> frontier, int depth, bool forwards)
    {
        constexpr std::size_t mostBoxes = 240;
        constexpr Index widestFan = 5;
        for (int level = 0; level <= depth && !frontier.empty(); ++level) {
            m_progress.check();
            std::map<NodeIndex, Index> fans;
            std::map<NodeIndex, std::pair<Index, OpIndex>> stubs;
            auto edges = forwards ? edgesOutOf(m_graph, frontier, !m_request.preview)
                                  : edgesInto(m_graph, frontier, !m_request.preview);
            // A launch is never among the edges that a wide fan hides.
            std::stable_partition(edges.begin(), edges.end(),
                                  [](const NodeEdge& edge) { return edge.kind == EdgeKind::Launch; });
            frontier.clear();
            for (const NodeEdge& edge : edges) {
                const NodeIndex near = forwards ? edge.from : edge.to;
                const NodeIndex far = forwards ? edge.to : edge.from;
                if (m_boxes.contains(far) || isHidden(edge) || (level > 0 && isMereCall(edge)))
                    continue;
                if (level < depth && m_boxes.size() < mostBoxes && ++fans[near] <= widestFan)
                    boxOf(frontier.emplace_back(far));
                else
                    ++stubs.try_emplace(near, 0, m_graph.node(far).op).first->second.first;
            }
            for (const auto& [near, what] : stubs) {
                const Index stub = addBox({Shape::Stub, what.second, "+" + grouped(what.first), ""});
                addArrow(forwards ? m_boxes[near] : stub, forwards ? stub : m_boxes[near], EdgeKind::Data,
                         EdgeOrigin::Recorded, true);
            }
        }
    }

    const RankScene& m_scene;
    const Model& m_model;
    const SubgraphRequest& m_request;
    const Progress& m_progress;
    const Graph& m_graph;
    Subgraph m_result;
    std::map<NodeIndex, Index> m_boxes;
    std::set<std::pair<Index, Index>> m_arrows;
};

} // namespace

Index Subgraph::find(OpIndex op) const
{
    const auto found = std::ranges::find_if(
        boxes, [op](const Box& box) { return box.op == op && (box.isOneOp() || box.shape == Shape::Gap); });
    return found == boxes.end() || op == none ? none : static_cast<Index>(found - boxes.begin());
}

std::vector<Index> Subgraph::withNeighbours(OpIndex op) const
{
    const Index box = find(op);
    std::vector<Index> near(box == none ? 0 : 1, box);
    for (const Arrow& arrow : arrows) {
        if (arrow.from == box || arrow.to == box)
            near.push_back(arrow.from == box ? arrow.to : arrow.from);
    }
    return near;
}

std::string boxTitle(std::string_view name)
{
    for (const std::string_view noise :
         {"void ", "autograd::engine::evaluate_function: ", "at::native::", "(anonymous namespace)::", "nn.Module: "}) {
        if (name.starts_with(noise))
            name.remove_prefix(noise.size());
    }
    return shortened(name, 28);
}

Subgraph extractSubgraph(const RankScene& scene, const SubgraphRequest& request, const Progress& progress)
{
    if (request.mode == SubgraphRequest::Mode::Structure)
        return drawStructure(scene, request, progress);

    return Extractor(scene, request, progress).run();
}

} // namespace tracemend
