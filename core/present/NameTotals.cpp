#include "core/present/NameTotals.h"
#include "core/present/Arguments.h"

namespace tracemend {
namespace {

std::string shapesOf(const Model& model, OpIndex op)
{
    const OpIndex holder = model.state.ops[op].onDevice() ? model.state.ops[op].parent : op;
    std::string shapes;
    for (const Argument& argument : holder == none ? std::vector<Argument>() : signatureOf(model, holder).inputs) {
        if (contains(argument.text, " ["))
            shapes += (shapes.empty() ? "" : ", ") + argument.text;
    }
    return shapes;
}

double shareOf(Nanos part, Nanos whole)
{
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

} // namespace

std::vector<NameTotal> totalsByName(const RankScene& scene, std::span<const OpIndex> ops,
                                    std::span<const CallIndex> calls, bool byShape, const Progress& progress)
{
    std::vector<NameTotal> totals;
    std::map<std::pair<NameId, std::string>, std::size_t> places;
    const auto add = [&](NameId name, const std::string& shapes, Nanos duration) -> NameTotal& {
        progress.check();
        const auto [place, isNew] = places.try_emplace({name, shapes}, totals.size());
        NameTotal& entry = isNew ? totals.emplace_back(NameTotal{name, shapes}) : totals[place->second];
        entry.total = addTime(entry.total, duration);
        entry.longest = std::max(entry.longest, duration);
        return entry;
    };

    const ByOp<OwnTime> times = findOwnTimes(*scene.untrimmed);
    for (const OpIndex index : ops) {
        const Op& op = scene.op(index);
        NameTotal& entry = add(op.name, byShape ? shapesOf(scene.model(), index) : "", op.duration);
        entry.ops.push_back(index);
        entry.own.add(op.onDevice() ? OwnTime{1, 0, op.duration} : times[index]);
    }
    for (const CallIndex call : calls)
        add(scene.trace().calls[call].name, "", scene.trace().calls[call].duration).calls.push_back(call);

    OwnTime all;
    for (const OwnTime& time : times)
        all.add(time);
    for (NameTotal& entry : totals)
        entry.share = std::max(shareOf(entry.own.host, all.host), shareOf(entry.own.device, all.device));
    std::ranges::stable_sort(totals, std::greater(),
                             [](const NameTotal& entry) { return std::pair(entry.share, entry.total); });
    return totals;
}

} // namespace tracemend
