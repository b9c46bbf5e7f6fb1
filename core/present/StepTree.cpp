#include "core/present/StepTree.h"

#include <unordered_map>

namespace tracemend {
namespace {

std::size_t mixedHash(std::size_t seed, std::size_t value)
{
    return (seed ^ value) * 0x100000001B3 + (seed >> 29);
}

std::size_t hashWithoutNumbers(std::string_view name)
{
    std::size_t hash = 1;
    for (const char letter : name) {
        if (letter < '0' || letter > '9')
            hash = mixedHash(hash, static_cast<unsigned char>(letter));
    }
    return hash;
}

class TreeBuilder {
public:
    TreeBuilder(const RankScene& scene, Index iteration)
        : m_scene(scene), m_model(scene.model()), m_iteration(iteration)
    {
        m_tree.items.emplace_back();
    }

    StepTree run(const std::vector<OpIndex>* among, const Progress& progress)
    {
        ByOp<bool> chosen(among ? m_model.state.ops.size().value() : 0);
        for (const OpIndex op : among ? withAllUnder(m_model, *among) : std::vector<OpIndex>())
            chosen[op] = true;
        const auto belongs = [&](OpIndex op) -> bool {
            return among ? chosen[op] : m_model.iterationOf(op) == m_iteration;
        };

        constexpr std::size_t mostOps = 200'000;
        m_scene.untrimmed->graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge>) {
            if (node.role != NodeRole::Op || !belongs(node.op))
                return;
            progress.check();
            m_tree.isCut = m_itemOf.size() >= mostOps;
            if (!m_tree.isCut)
                add(node.op);
        });
        measure();
        return std::move(m_tree);
    }

private:
    void add(OpIndex index)
    {
        const Op& op = m_scene.drawn(index);
        const bool marksIteration = m_iteration != none && m_model.iterations->list[m_iteration].mark == index &&
                                    !op.onDevice() && op.start <= m_model.iterations->list[m_iteration].begin;
        if (op.isRoot() || op.kind == OpKind::Synthetic || op.kind == OpKind::GroupInit || marksIteration)
            return;
        const auto caller = m_itemOf.find(op.parent);
        const bool isWork = op.onDevice() || !m_model.state.commsOf(index).empty();
        if (isWork && caller != m_itemOf.end()) {
            m_tree.items[caller->second].work.push_back(index);
            m_itemOf[index] = caller->second;
            return;
        }

        const auto item = static_cast<Index>(m_tree.items.size());
        const Index parent = caller == m_itemOf.end() ? openAround(op) : caller->second;
        m_tree.items[parent].children.push_back(item);
        m_tree.items.push_back({index, {}, isWork ? std::vector{index} : std::vector<OpIndex>()});
        m_parents.push_back(parent);
        m_itemOf[index] = item;
        m_mainThread = m_mainThread == none && !isWork ? op.track : m_mainThread;
        if (op.track == m_mainThread)
            m_lastOnMain = item;
    }

    /// The innermost call of the main thread that lasts for all of an op of another thread, or else the root.
    Index openAround(const Op& op) const
    {
        if (op.track == m_mainThread || op.onDevice() || !op.timed())
            return 0;
        Index item = m_lastOnMain;
        while (item != 0 && m_scene.drawn(m_tree.items[item].op).end() < op.end())
            item = m_parents[item];
        return item;
    }

    void measure()
    {
        for (auto item = m_tree.items.rbegin(); item != m_tree.items.rend(); ++item) {
            item->pattern = item->op == none ? 0 : hashWithoutNumbers(m_model.state.name(item->op));
            item->size += static_cast<Index>(item->work.size() - std::ranges::count(item->work, item->op));
            for (const Index child : item->children) {
                item->size += m_tree.items[child].size;
                // What an operator calls depends on sizes and caches, but what an annotation holds is the program.
                if (item->op != none && m_scene.op(item->op).annotation)
                    item->pattern = mixedHash(item->pattern, m_tree.items[child].pattern);
            }
        }
    }

    const RankScene& m_scene;
    const Model& m_model;
    Index m_iteration;
    StepTree m_tree;
    std::vector<Index> m_parents{0};
    std::unordered_map<OpIndex, Index> m_itemOf;
    TrackIndex m_mainThread = none;
    Index m_lastOnMain = 0;
};

Index sizeOf(const StepTree& tree, std::span<const Index> items)
{
    Index size = 0;
    for (const Index item : items)
        size += tree.items[item].size;
    return size;
}

/// The repeat that covers the most items. It has one copy if there is none. For each length of a run, this finds the
/// longest interval in which each item is like the one that far before it.
Fold findRepeat(const StepTree& tree, std::span<const Index> items)
{
    constexpr std::size_t mostComparisons = 50'000'000;
    std::vector<std::size_t> patterns;
    for (const Index item : items)
        patterns.push_back(tree.items[item].pattern);

    Fold best{items.first(0)};
    for (std::size_t period = 1; 2 * period <= items.size() && period * items.size() <= mostComparisons; ++period) {
        std::size_t alike = 0;
        for (std::size_t at = period; at < items.size(); ++at) {
            alike = patterns[at] == patterns[at - period] ? alike + 1 : 0;
            const std::size_t length = alike + period;
            if (alike >= period && length > best.items.size() && length % period == 0)
                best = {items.subspan(at + 1 - length, length), static_cast<Index>(length / period)};
        }
    }
    return best;
}

/// Cuts an interval in which nothing stands out at its large repeats. The recursion ends, since each takes a fixed
/// share.
void addWithRepeats(const StepTree& tree, std::span<const Index> items, Index smallest, std::vector<Fold>& folds)
{
    if (items.empty())
        return;
    const Fold repeat = findRepeat(tree, items);
    if (repeat.repeats < 2 || sizeOf(tree, repeat.items) < smallest) {
        folds.push_back({items});
        return;
    }
    addWithRepeats(tree, {items.begin(), repeat.items.begin()}, smallest, folds);
    folds.push_back(repeat);
    addWithRepeats(tree, {repeat.items.end(), items.end()}, smallest, folds);
}

/// The backward pass has no annotation of its own, so its tasks are told from what is around them by their names.
std::vector<Fold> splitAtPhases(const RankScene& scene, const StepTree& tree, std::span<const Index> items)
{
    const auto isBackward = [&](Index item) { return scene.model().state.traits(tree.items[item].op).backward; };
    const auto first = std::ranges::find_if(items, isBackward);
    const auto last = std::find_if(items.rbegin(), items.rend(), isBackward).base();
    if (first == items.end())
        return {{items}};
    std::vector<Fold> phases{{{items.begin(), first}}, {{first, last}}, {{last, items.end()}}};
    std::erase_if(phases, [](const Fold& phase) { return phase.items.empty(); });
    return phases;
}

constexpr Index foldsInALevel = 8;

void addWithLargeItems(const StepTree& tree, const RankScene& scene, Fold part, Index smallest,
                       std::vector<Fold>& folds)
{
    const std::span<const Index> items = part.items;
    const auto isAnnotation = [&](Index item) { return scene.op(tree.items[item].op).annotation; };
    const bool fewAnnotations = std::ranges::count_if(items, isAnnotation) <= foldsInALevel;
    auto plain = items.begin();
    for (auto item = items.begin(); item != items.end(); ++item) {
        if (tree.items[*item].size < smallest && !(fewAnnotations && isAnnotation(*item)))
            continue;
        if (plain != item)
            folds.push_back({{plain, item}});
        plain = item + 1;
        folds.push_back({{item, plain}});
    }
    if (plain != items.end())
        folds.push_back({{plain, items.end()}});
}

} // namespace

StepTree buildStepTree(const RankScene& scene, Index iteration, const std::vector<OpIndex>* among,
                       const Progress& progress)
{
    return TreeBuilder(scene, iteration).run(among, progress);
}

std::vector<Fold> foldItems(const RankScene& scene, const StepTree& tree, std::span<const Index> items)
{
    const Index smallest = std::max<Index>(sizeOf(tree, items) / foldsInALevel, 3);
    std::vector<Fold> repeats;
    addWithRepeats(tree, items, smallest, repeats);
    if (repeats.size() == 1 && repeats[0].repeats > 1)
        return repeats;

    // Unless the whole repeats, as microbatches do, the phases come before the layers within them.
    const std::vector<Fold> phases = splitAtPhases(scene, tree, items);
    const bool hasWholeRepeat = std::ranges::any_of(repeats, [&](const Fold& fold) {
        return fold.repeats > 1 && splitAtPhases(scene, tree, fold.items).size() > 1;
    });
    const bool goesByPhases = phases.size() > 1 && !hasWholeRepeat;
    std::vector<Fold> folds;
    for (const Fold& part : goesByPhases ? phases : repeats) {
        const bool isBackwardPass = goesByPhases && scene.model().state.traits(tree.items[part.items[0]].op).backward;
        if (part.repeats > 1 || isBackwardPass)
            folds.push_back(part);
        else
            addWithLargeItems(tree, scene, part, smallest, folds);
    }
    if (folds.size() > 1 || items.size() <= 1)
        return folds;

    // Nothing stands out, so equal parts lead down to the single operators.
    folds.clear();
    const std::size_t length = (items.size() + foldsInALevel - 1) / foldsInALevel;
    for (std::size_t first = 0; first < items.size(); first += length)
        folds.push_back({items.subspan(first, std::min(length, items.size() - first))});
    return folds;
}

} // namespace tracemend
