#include "core/present/FoldTitle.h"
#include "core/base/Text.h"
#include "core/present/Subgraph.h"

namespace tracemend {
namespace {

bool isWholeBackwardPass(const RankScene& scene, const StepTree& tree, std::span<const Index> items)
{
    const auto isBackward = [&](Index item) { return scene.model().state.traits(tree.items[item].op).backward; };
    if (!isBackward(items.front()) || !isBackward(items.back()))
        return false;
    const auto parent = std::ranges::find_if(tree.items, [&](const StepTree::Item& item) {
        return std::ranges::binary_search(item.children, items.front());
    });
    return std::ranges::count_if(parent->children, isBackward) == std::ranges::count_if(items, isBackward);
}

/// The module whose Python frame is nearly the same interval as these operators. Empty if there is none.
std::string moduleAround(const RankScene& scene, const Op& first, const Op& last)
{
    if (!first.timed() || !last.timed() || first.track == none)
        return "";
    std::string module;
    Nanos leastApart = (last.end() - first.start) / 2;
    for (const Row& row : scene.timeline.byTrack[first.track]->frames) {
        const Index at = row.firstReaching(scene.drawnState(), first.start + (last.end() - first.start) / 2);
        if (at == row.size())
            continue;
        const Slice frame = row.slice(scene.drawnState(), at);
        const Nanos apart = std::abs(frame.start - first.start) + std::abs(frame.end - last.end());
        if (scene.trace().names[frame.name].starts_with("nn.Module: ") && apart < leastApart) {
            module = boxTitle(scene.trace().names[frame.name]);
            leastApart = apart;
        }
    }
    return module;
}

Nanos deviceTimeUnder(const RankScene& scene, const StepTree& tree, Index top)
{
    Nanos time = 0;
    for (std::vector<Index> pending{top}; !pending.empty();) {
        const StepTree::Item& item = tree.items[pending.back()];
        pending.pop_back();
        pending.insert(pending.end(), item.children.begin(), item.children.end());
        for (const OpIndex op : item.work)
            time = addTime(time, scene.model().state.commsOf(op).empty() ? scene.op(op).duration : 0);
    }
    return time;
}

/// The device's time counts if there is any, and else the host's.
std::string heaviestOf(const RankScene& scene, const StepTree& tree, std::span<const Index> items)
{
    std::map<std::string, std::pair<Nanos, Nanos>> weights;
    for (const Index item : items) {
        std::string name = boxTitle(scene.model().state.name(tree.items[item].op));
        auto& [device, host] = weights[name.starts_with("aten::") ? name.substr(name.rfind(':') + 1) : name];
        device = addTime(device, deviceTimeUnder(scene, tree, item));
        host = addTime(host, scene.op(tree.items[item].op).duration + tree.items[item].size);
    }
    std::vector<std::pair<std::string, std::pair<Nanos, Nanos>>> sorted(weights.begin(), weights.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
    std::string title = sorted[0].first;
    constexpr std::size_t room = 28;
    std::size_t named = 1;
    for (; named < sorted.size() && title.size() + sorted[named].first.size() < room; ++named)
        title += ", " + sorted[named].first;
    return named < sorted.size() ? title + ", \u2026" : title;
}

std::string nameOfRun(const RankScene& scene, const StepTree& tree, std::span<const Index> items, bool repeats)
{
    const auto opOf = [&](Index item) { return tree.items[item].op; };
    if (items.size() == 1)
        return boxTitle(scene.model().state.name(opOf(items[0])));
    if (!repeats && isWholeBackwardPass(scene, tree, items))
        return "backward";
    const std::string module = moduleAround(scene, scene.drawn(opOf(items.front())), scene.drawn(opOf(items.back())));
    if (!module.empty())
        return module;

    Index size = 0;
    for (const Index item : items)
        size += tree.items[item].size;
    const Index largest = std::ranges::max(items, {}, [&](Index item) { return tree.items[item].size; });
    if (scene.op(opOf(largest)).annotation && tree.items[largest].size > size / 2)
        return boxTitle(scene.model().state.name(opOf(largest)));
    return heaviestOf(scene, tree, items);
}

} // namespace

std::string titleOfFold(const RankScene& scene, const StepTree& tree, const Fold& fold)
{
    const std::string name =
        nameOfRun(scene, tree, fold.items.first(fold.items.size() / fold.repeats), fold.repeats > 1);
    return fold.repeats > 1 ? fmt::format("{}  \u00D7 {}", name, fold.repeats) : name;
}

} // namespace tracemend
