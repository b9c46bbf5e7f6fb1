#include "core/present/Structure.h"

#include "core/base/Format.h"
#include "core/base/Text.h"
#include "core/present/Description.h"
#include "core/present/RelatedOps.h"
#include "core/present/StepTree.h"

#include "core/present/FoldTitle.h"
#include <fmt/format.h>
#include <unordered_map>

namespace tracemend {
namespace {

Index chooseIteration(const RankScene& scene, const SubgraphRequest& request)
{
    const Model& model = scene.model();
    if (request.among)
        return none;
    if (!request.focus.empty() && model.iterationOf(request.focus[0]) != none)
        return model.iterationOf(request.focus[0]);
    const auto& iterations = scene.analysis->summary->iterations;
    if (request.iteration < iterations.size() && model.wasRead(request.iteration))
        return request.iteration;
    if (model.trace->excerpt)
        return model.trace->excerpt->first;
    const Index typical = scene.analysis->summary->typical;
    if (typical != none && iterations[typical].kept)
        return typical;
    const auto kept = std::ranges::find(iterations, true, &IterationSummary::kept);
    return kept == iterations.end() ? Index(none) : static_cast<Index>(kept - iterations.begin());
}

class StructureDrawer {
public:
    StructureDrawer(const RankScene& scene, const SubgraphRequest& request, const Progress& progress)
        : m_scene(scene), m_model(scene.model()), m_request(request), m_iteration(chooseIteration(scene, request)),
          m_tree(buildStepTree(scene, m_iteration, request.among.get(), progress))
    {
    }

    Subgraph run()
    {
        chooseColumns();
        for (const Fold& fold : foldItems(m_scene, m_tree, m_tree.items[0].children))
            m_parts.push_back({fold});
        expandAtFirst();
        addRows();
        addArrows();
        const std::string name = m_request.among       ? "The selection"
                                 : m_iteration == none ? "All"
                                                       : fmt::format("Iteration {}", m_iteration);
        m_result.caption =
            fmt::format("{}{}. Double-click to expand or collapse", name, m_tree.isCut ? ", its start" : "");
        return std::move(m_result);
    }

private:
    using Shape = Subgraph::Shape;

    /// A row, or a frame around the rows that follow it at a greater depth.
    struct Part {
        Fold fold;
        Index depth = 0;
        bool isExpanded = false;
    };

    /// All that a fold stands for.
    struct Content {
        std::vector<OpIndex> operators;
        std::map<Index, std::vector<OpIndex>> work; ///< By column.
    };

    const StepTree::Item& firstOf(const Fold& fold) const { return m_tree.items[fold.items.front()]; }
    bool canExpand(const Fold& fold) const { return fold.items.size() > 1 || !firstOf(fold).children.empty(); }
    Subgraph::FoldKey keyOf(const Part& part) const
    {
        return {firstOf(part.fold).op, part.fold.items.size(), part.depth};
    }

    Index sizeOf(const Fold& fold) const
    {
        Index size = 0;
        for (const Index item : fold.items)
            size += m_tree.items[item].size;
        return size;
    }

    /// A repeat opens into its first copy and the rest.
    std::vector<Fold> partsOf(const Fold& fold) const
    {
        if (fold.repeats == 1)
            return foldItems(m_scene, m_tree, fold.items.size() == 1 ? firstOf(fold).children : fold.items);
        const std::size_t period = fold.items.size() / fold.repeats;
        return {{fold.items.first(period)}, {fold.items.subspan(period), fold.repeats - 1}};
    }

    void expand(std::size_t at, const std::vector<Fold>& folds)
    {
        m_parts[at].isExpanded = true;
        std::vector<Part> inner;
        for (const Fold& fold : folds)
            inner.push_back({fold, m_parts[at].depth + 1});
        m_parts.insert(m_parts.begin() + static_cast<std::ptrdiff_t>(at) + 1, inner.begin(), inner.end());
    }

    /// Opens the large phases while the picture stays short, and then does what the user chose.
    void expandAtFirst()
    {
        constexpr std::ptrdiff_t shortPicture = 16;
        constexpr Index mostFrames = 4;
        constexpr std::size_t mostParts = 150;
        const Index large = m_tree.items[0].size / 8;
        for (std::size_t at = 0; at < m_parts.size(); ++at) {
            const Part part = m_parts[at];
            if (part.fold.repeats > 1 || !canExpand(part.fold) || sizeOf(part.fold) <= large ||
                part.depth >= mostFrames)
                continue;
            const std::vector<Fold> folds = partsOf(part.fold);
            const bool showsLayers =
                std::ranges::any_of(folds, [&](const Fold& fold) { return fold.repeats > 1 || sizeOf(fold) > large; });
            const auto rows = std::ranges::count(m_parts, false, &Part::isExpanded);
            if (rows == 1 || (showsLayers && rows + std::ssize(folds) <= shortPicture))
                expand(at, folds);
        }
        for (std::size_t at = 0; at < m_parts.size(); ++at) {
            const auto chosen = m_request.expanded.find(keyOf(m_parts[at]));
            if (chosen == m_request.expanded.end() || chosen->second == m_parts[at].isExpanded)
                continue;
            if (!chosen->second)
                collapse(at);
            else if (m_parts.size() < mostParts)
                expand(at, partsOf(m_parts[at].fold));
        }
    }

    std::vector<Part>::iterator endOfFrame(std::size_t at)
    {
        const Index depth = m_parts[at].depth;
        return std::find_if(m_parts.begin() + static_cast<std::ptrdiff_t>(at) + 1, m_parts.end(),
                            [&](const Part& part) { return part.depth <= depth; });
    }

    void collapse(std::size_t at)
    {
        m_parts[at].isExpanded = false;
        m_parts.erase(m_parts.begin() + static_cast<std::ptrdiff_t>(at) + 1, endOfFrame(at));
    }

    /// The busiest stream comes after the host, then the communication, the next busiest, and all others together.
    void chooseColumns()
    {
        std::map<TrackIndex, Nanos> busy;
        for (const StepTree::Item& item : m_tree.items) {
            for (const OpIndex op : item.work) {
                if (m_model.state.commsOf(op).empty())
                    busy[m_scene.op(op).track] += m_scene.op(op).duration + 1;
            }
        }
        for (const Index column : {1, 3}) {
            const auto busiest = std::ranges::max_element(busy, {}, [](const auto& entry) { return entry.second; });
            if (busiest == busy.end())
                break;
            m_columns[busiest->first] = column;
            busy.erase(busiest);
        }
    }

    static constexpr Index commColumn = 2;
    static constexpr Index otherColumn = 4;

    Index columnOf(OpIndex work) const
    {
        if (!m_model.state.commsOf(work).empty())
            return commColumn;
        const auto own = m_columns.find(m_scene.op(work).track);
        return own == m_columns.end() ? otherColumn : own->second;
    }

    void addOwn(const StepTree::Item& item, Content& content) const
    {
        if (std::ranges::count(item.work, item.op) == 0)
            content.operators.push_back(item.op);
        for (const OpIndex op : item.work)
            content.work[columnOf(op)].push_back(op);
    }

    void addAll(const Fold& fold, Content& content) const
    {
        for (std::vector<Index> pending(fold.items.rbegin(), fold.items.rend()); !pending.empty();) {
            const StepTree::Item& item = m_tree.items[pending.back()];
            pending.pop_back();
            pending.insert(pending.end(), item.children.rbegin(), item.children.rend());
            addOwn(item, content);
        }
    }

    std::string hostDetail(const Fold& fold, const Content& content) const
    {
        Nanos time = 0;
        for (const Index item : fold.items) {
            const Op& op = m_scene.drawn(m_tree.items[item].op);
            time = addTime(time, op.onDevice() ? 0 : op.duration);
        }
        const std::string count = counted(content.operators.size(), "operator");
        return m_scene.times.source == TimeSource::CallOrder ? count : count + " \u00B7 " + durationText(time);
    }

    Subgraph::Box workBox(Index column, const std::vector<OpIndex>& ops) const
    {
        Nanos time = 0;
        double bytes = 0;
        std::set<CommType> types;
        for (const OpIndex op : ops) {
            time = addTime(time, m_scene.op(op).duration);
            for (const Comm& comm : m_model.state.commsOf(op)) {
                types.insert(comm.type);
                bytes += static_cast<double>(std::max<std::int64_t>(comm.bytes, 0));
            }
        }
        const std::string taken = time > 0 ? " \u00B7 " + durationText(time) : "";
        if (column == commColumn) {
            const std::string type =
                types.size() == 1 && *types.begin() != CommType::Unknown ? describe(*types.begin()) : "transfer";
            return {Shape::Transfers, ops[0], ops.size() == 1 ? type : fmt::format("{} \u00D7 {}", type, ops.size()),
                    (bytes > 0 ? rateText(bytes, "B") : "size unknown") + taken};
        }
        const std::string stream =
            column == otherColumn ? "other streams" : m_scene.trace().tracks[m_scene.op(ops[0]).track].label;
        if (ops.size() == 1)
            return {Shape::Op, ops[0], shortened(boxTitle(m_model.state.name(ops[0])), 16),
                    shortened(stream, 14) + taken};
        return {Shape::Group, ops[0], counted(ops.size(), "device op"), shortened(stream, 14) + taken};
    }

    void addBox(Subgraph::Box box, const Part& part, Index column, const std::vector<OpIndex>& ops)
    {
        box.row = m_row;
        box.column = column;
        box.depth = part.depth;
        if (canExpand(part.fold))
            box.fold = keyOf(part);
        for (const OpIndex op : ops)
            m_boxOf[op] = static_cast<Index>(m_result.boxes.size());
        m_result.boxes.push_back(std::move(box));
    }

    void addRow(const Part& part, Content& content)
    {
        addAll(part.fold, content);
        const Shape shape = part.fold.items.size() > 1 ? Shape::Group
                            : canExpand(part.fold)     ? Shape::Collapsed
                                                       : Shape::Op;
        if (!content.operators.empty())
            addBox({shape, content.operators.front(), titleOfFold(m_scene, m_tree, part.fold),
                    hostDetail(part.fold, content)},
                   part, 0, content.operators);
        for (const auto& [column, ops] : content.work) {
            Subgraph::Box box = workBox(column, ops);
            if (content.operators.empty() && part.fold.repeats > 1 && column != commColumn)
                box.title = fmt::format("{}  \u00D7 {}", counted(ops.size() / part.fold.repeats, "device op"),
                                        part.fold.repeats);
            addBox(std::move(box), part, column, ops);
        }
        ++m_row;
    }

    /// An operator that is expanded, and what it launched itself, count with the first row in its frame.
    void addRows()
    {
        Content content;
        for (std::size_t at = 0; at < m_parts.size(); ++at) {
            const Part& part = m_parts[at];
            if (!part.isExpanded) {
                addRow(part, content);
                content = {};
                continue;
            }
            if (part.fold.items.size() == 1)
                addOwn(firstOf(part.fold), content);
            addBox({Shape::Frame, firstOf(part.fold).op, titleOfFold(m_scene, m_tree, part.fold)}, part, 0, {});
            const std::span inner(m_parts.begin() + static_cast<std::ptrdiff_t>(at), endOfFrame(at));
            m_result.boxes.back().rows = static_cast<Index>(std::ranges::count(inner, false, &Part::isExpanded));
        }
    }

    /// Of the edges into a box from one column, the one from the latest row implies the others.
    void considerEdge(Index from, Index to, const OpDependency& edge)
    {
        const Subgraph::Box& source = m_result.boxes[from];
        Subgraph::Box& target = m_result.boxes[to];
        if (source.shape == Shape::Transfers && target.shape != Shape::Transfers &&
            edge.kind != EdgeKind::ProgramOrder && m_scene.op(edge.from).track != m_scene.op(edge.to).track)
            target.awaited = "waits for " + source.title.substr(0, source.title.find(" \u00D7"));
        const bool leadsOn = std::pair(source.row, source.column) < std::pair(target.row, target.column);
        const bool isMereOrder = shownKind(m_model, edge) != edge.kind;
        if (!leadsOn || (isMereOrder && source.row != target.row) ||
            m_request.hiddenKinds[static_cast<std::size_t>(edge.kind)])
            return;
        const auto [entry, isNew] = m_latest.try_emplace({to, source.column}, from, edge);
        const bool saysMore = entry->second.first == from && edge.kind == EdgeKind::Tensor;
        if (entry->second.first < from || saysMore)
            entry->second = {from, edge};
    }

    /// That a row's host launched all of that row is plain, so such an arrow need not find a way around another box.
    bool isLaunchAcross(Index from, Index to, const OpDependency& edge) const
    {
        return edge.kind == EdgeKind::Launch && m_result.boxes[from].row == m_result.boxes[to].row && to > from + 1;
    }

    /// The gaps of an ET are ops with no box, so each passes on the boxes that it follows.
    void addArrows()
    {
        const Graph& graph = m_scene.untrimmed->graph;
        NodeIndex first = none;
        for (const auto& entry : m_boxOf)
            first = std::min(first, graph.nodeOf[entry.first]);
        if (first == none)
            return;
        std::unordered_map<OpIndex, std::set<Index>> behindGap;
        std::size_t left = m_boxOf.size();
        const auto visit = [&](NodeIndex, const Node& node, std::span<const Edge> edges) {
            const OpIndex to = left == 0 ? none : node.opReached();
            const auto target = m_boxOf.find(to);
            if (to == none || (target == m_boxOf.end() && m_scene.op(to).kind != OpKind::Synthetic))
                return;
            left -= node.role == NodeRole::Op && target != m_boxOf.end() ? 1 : 0;
            for (const Edge& edge : edges) {
                const OpIndex from = graph.node(edge.from).op;
                if (from == none || (!edge.data && edge.kind == EdgeKind::Call))
                    continue;
                const auto source = m_boxOf.find(from);
                const std::set<Index> sources = source != m_boxOf.end() ? std::set{source->second} : behindGap[from];
                if (target == m_boxOf.end())
                    behindGap[to].insert(sources.begin(), sources.end());
                for (const Index box : target == m_boxOf.end() ? std::set<Index>() : sources)
                    considerEdge(box, target->second, {from, to, edge.kind, edge.origin});
            }
        };
        graph.forEachNode(visit, first);

        for (const auto& [key, found] : m_latest) {
            const auto& [from, edge] = found;
            if (!isLaunchAcross(from, key.first, edge))
                m_result.arrows.push_back({from, key.first, edge.kind, edge.origin});
        }
        addCutEdges();
    }

    /// What a trim leaves out stands above the first row.
    void addCutEdges()
    {
        std::set<Index> reached;
        for (const OpEdge& edge : m_scene.cutEdges) {
            if (const auto box = m_boxOf.find(edge.second); box != m_boxOf.end())
                reached.insert(box->second);
        }
        if (reached.empty())
            return;
        for (Subgraph::Box& box : m_result.boxes)
            ++box.row;
        for (const Index box : reached)
            m_result.arrows.push_back(
                {static_cast<Index>(m_result.boxes.size()), box, EdgeKind::Data, EdgeOrigin::Recorded, false, true});
        m_result.boxes.push_back({Shape::Stub, m_scene.cutEdges[0].first,
                                  counted(m_scene.cutEdges.size(), "edge") + " cut by the trim", "", std::nullopt, 0});
    }

    const RankScene& m_scene;
    const Model& m_model;
    const SubgraphRequest& m_request;
    Index m_iteration;
    StepTree m_tree;
    std::vector<Part> m_parts;
    std::map<TrackIndex, Index> m_columns;
    Index m_row = 0;
    std::unordered_map<OpIndex, Index> m_boxOf;
    std::map<std::pair<Index, Index>, std::pair<Index, OpDependency>>
        m_latest; ///< By a box and the column of the source.
    Subgraph m_result;
};

} // namespace

Subgraph drawStructure(const RankScene& scene, const SubgraphRequest& request, const Progress& progress)
{
    return StructureDrawer(scene, request, progress).run();
}

} // namespace tracemend
