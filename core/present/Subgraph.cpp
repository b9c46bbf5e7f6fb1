#include "core/present/Subgraph.h"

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
            showLoop(m_model.cycles[m_request.cycle]);
        else if (m_request.mode == SubgraphRequest::Mode::CallTree)
            showCallTree();
        else
            showNeighbourhood();
        return std::move(m_result);
    }

private:
    bool hidden(EdgeKind kind) const { return m_request.hiddenKinds[static_cast<std::size_t>(kind)]; }

    Index addBox(Subgraph::Box box)
    {
        m_result.boxes.push_back(std::move(box));
        return static_cast<Index>(m_result.boxes.size() - 1);
    }

    Index addOp(OpIndex index)
    {
        const Op& op = m_scene.op(index);
        std::string name = m_model.state.name(index);
        for (const std::string_view noise :
             {"void ", "autograd::engine::evaluate_function: ", "at::native::", "(anonymous namespace)::"}) {
            if (name.starts_with(noise))
                name.erase(0, noise.size());
        }
        const std::string lane = op.lane == none ? "" : shortened(m_scene.trace().lanes[op.lane].label, 30);
        if (op.isRoot())
            return addBox({Shape::Op, index, op.kind == OpKind::Process ? "process" : lane, ""});
        const std::string time = op.timed() || op.duration > 0 ? durationText(op.duration) : "no time";
        return addBox(
            {op.kind == OpKind::Filler ? Shape::Gap : Shape::Op, index, shortened(name, 28), time + " \u00B7 " + lane});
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

    void showLoop(const Cycle& cycle)
    {
        constexpr std::size_t longLoop = 6;
        constexpr std::size_t mostBoxes = 120;
        const std::vector<OpDependency>& loop = cycle.shortestLoop;
        std::set<OpEdge> cut;
        for (const OpDependency& edge : cycle.cut)
            cut.emplace(edge.from, edge.to);
        const auto isCut = [&](std::size_t at) { return cut.contains({loop[at].from, loop[at].to}); };
        // Op `at` is where edge `at` starts. It is plain if the loop merely passes through it.
        const auto plain = [&](std::size_t at) {
            const auto ordinary = [&](std::size_t edge) {
                return !isCut(edge) && m_scene.op(loop[edge].from).lane == m_scene.op(loop[edge].to).lane;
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
        m_result.caption = fmt::format("Shortest loop: {} of the cycle's {}", grouped(loop.size()),
                                       counted(cycle.members.size(), "node"));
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
        const DeviceSchedule::Stream& stream = m_model.schedule->byLane[m_scene.op(op).lane];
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
            if (m_boxes.contains(edge.from) && !hidden(edge.kind))
                addArrow(m_boxes[edge.from], m_boxes[edge.to], edge.kind, edge.origin);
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
            const auto edges = forwards ? edgesOutOf(m_graph, frontier, !m_request.preview)
                                        : edgesInto(m_graph, frontier, !m_request.preview);
            frontier.clear();
            for (const NodeEdge& edge : edges) {
                const NodeIndex near = forwards ? edge.from : edge.to;
                const NodeIndex far = forwards ? edge.to : edge.from;
                if (m_boxes.contains(far) || hidden(edge.kind) || (level > 0 && isMereCall(edge)))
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

    /// With nothing selected, the picture begins where the export does.
    OpIndex firstKept(const std::vector<OpIndex>& ops) const
    {
        return std::ranges::min(ops, {}, [this](OpIndex op) {
            const bool kept =
                m_model.scope.statuses[op] == ExportStatus::Kept && m_scene.op(op).kind != OpKind::GroupInit;
            return std::pair(!kept, m_graph.nodeOf[op]);
        });
    }

    /// The ops whose callers are all expanded, as many as fit around the focus.
    std::vector<OpIndex> visibleOps() const
    {
        constexpr std::ptrdiff_t mostShown = 60;
        std::vector<OpIndex> visible;
        for (const auto& entries : m_model.calls->byLane) {
            Index openDepth = 0;
            for (const CallOrder::Entry& entry : entries) {
                if (entry.depth > openDepth || m_scene.op(entry.op).isRoot())
                    continue;
                const bool shown = m_graph.nodeOf[entry.op] != none;
                openDepth = entry.depth + (!shown || m_request.expanded.contains(entry.op) ? 1 : 0);
                if (shown && m_scene.op(entry.op).kind != OpKind::Filler)
                    visible.push_back(entry.op);
            }
        }
        if (visible.empty())
            return visible;
        const auto position = [this](OpIndex op) { return m_graph.nodeOf[op]; };
        const NodeIndex centre = position(
            m_request.focus.empty() || position(m_request.focus[0]) == none ? firstKept(visible) : m_request.focus[0]);
        const auto distance = [&](OpIndex op) {
            return std::max(position(op), centre) - std::min(position(op), centre);
        };
        if (std::ssize(visible) > mostShown) {
            std::ranges::nth_element(visible, visible.begin() + mostShown, {}, distance);
            visible.resize(mostShown);
        }
        std::ranges::sort(visible, {}, position);
        return visible;
    }

    void showCallTree()
    {
        const Trace& trace = m_scene.trace();
        const std::vector<OpIndex> visible = visibleOps();
        if (visible.empty())
            return;
        std::vector<std::uint16_t> owner(m_model.state.ops.size()); // 1 + the box that stands for each op
        for (const OpIndex op : visible)
            owner[op] = static_cast<std::uint16_t>(addOp(op) + 1);
        std::vector<Index> inside(visible.size());
        const auto adopt = [&](OpIndex op) {
            const OpIndex parent = m_scene.op(op).parent;
            if (owner[op] != 0 || parent == none || owner[parent] == 0 || m_graph.nodeOf[op] == none)
                return;
            if (!m_request.expanded.contains(m_result.boxes[owner[parent] - 1U].op))
                ++inside[(owner[op] = owner[parent]) - 1U];
            else if (op >= trace.deviceBegin && m_result.boxes.size() < 200)
                owner[op] = static_cast<std::uint16_t>(addOp(op) + 1);
        };
        std::ranges::for_each(trace.byId, adopt);
        for (OpIndex op = trace.deviceBegin; op < owner.size(); ++op)
            adopt(op);
        for (std::size_t box = 0; box < inside.size(); ++box) {
            if (inside[box] > 0) {
                m_result.boxes[box].shape = Shape::Collapsed;
                m_result.boxes[box].detail = fmt::format(
                    "{} \u00B7 +{} inside", durationText(m_scene.op(visible[box]).duration), grouped(inside[box]));
            }
        }
        const auto addArrowsInto = [&](NodeIndex, const Node& node, std::span<const Edge> edges) {
            const OpIndex to = node.opReached();
            for (const Edge& edge : to == none || owner[to] == 0 ? std::span<const Edge>() : edges) {
                const OpIndex from = m_graph.node(edge.from).op;
                if (from != none && owner[from] != 0 && owner[from] != owner[to] && edge.data && !hidden(edge.kind))
                    addArrow(owner[from] - 1U, owner[to] - 1U, edge.kind, edge.origin);
            }
        };
        m_graph.forEachNode(addArrowsInto, m_graph.nodeOf[visible.front()]);
        m_result.caption = "Double-click to expand or collapse";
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
        boxes, [op](const Box& box) { return box.op == op && box.shape != Shape::Stub && box.shape != Shape::Chain; });
    return found == boxes.end() || op == none ? none : static_cast<Index>(found - boxes.begin());
}

Subgraph extractSubgraph(const RankScene& scene, const SubgraphRequest& request, const Progress& progress)
{
    return Extractor(scene, request, progress).run();
}

} // namespace tracemend
