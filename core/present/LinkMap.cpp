#include "core/present/LinkMap.h"

#include "core/base/Format.h"
#include "core/base/Text.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

bool isMatched(const Op& op)
{
    return op.record && op.event;
}

void numberPlaces(LinkMap::Side& side, const Trace& trace)
{
    side.placeOf.assign(trace.deviceBegin, none);
    for (Index place = 0; place < side.ops.size(); ++place)
        side.placeOf[side.ops[place]] = place;
}

/// Forked writers repeat the ids of the traced process, so their records come after its own, writer by writer.
void listHostRecords(const RankScene& scene, LinkMap& map)
{
    map.host.ops.reserve(scene.trace().madeBegin);
    std::vector<OpIndex> forked;
    for (const OpIndex index : scene.trace().byId) {
        const Op& op = scene.op(index);
        if (op.record && op.kind == OpKind::Operator)
            (op.foreign ? forked : map.host.ops).push_back(index);
    }
    std::ranges::stable_sort(forked, {}, [&](OpIndex op) { return scene.op(op).track; });
    for (const OpIndex op : forked) {
        map.forked.push_back(static_cast<Index>(map.host.ops.size()));
        map.host.ops.push_back(op);
    }
}

void listEvents(const RankScene& scene, LinkMap& map, const Progress& progress)
{
    std::vector<OpIndex>& events = map.device.ops;
    events.reserve(scene.trace().deviceBegin);
    const auto add = [&](OpIndex index) {
        progress.check();
        const Op& op = scene.op(index);
        if (op.event && !op.shadowed)
            events.push_back(index);
    };
    // Annotations with no record come first, so that one stands before the operators that begin with it.
    for (OpIndex op = scene.trace().eventOnlyBegin; op < scene.trace().deviceBegin; ++op)
        add(op);
    std::ranges::for_each(scene.trace().byId, add);
    std::ranges::stable_sort(events, {}, [&](OpIndex op) {
        progress.check();
        return scene.op(op).start;
    });
}

/// "ProfilerStep#4" has a number of its own. Other steps are counted from 1.
std::string stepLabel(const std::string& name, std::size_t count)
{
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    const bool isNumbered = digits > 0 && digits < name.size() && name[digits - 1] == '#';
    return isNumbered ? name.substr(digits - 1) : std::to_string(count);
}

/// Splits a side at each op that marks an iteration. The optimizer's step ends one, with all that it calls.
void findSteps(const RankScene& scene, LinkMap::Side& side, Index end)
{
    const std::string& prefix = scene.model().iterations->annotation;
    const bool closes = prefix.starts_with("Optimizer.step") && scene.model().state.trim.annotation.empty();
    IndexedVector<NameId, bool> isMark(scene.trace().names.size());
    for (NameId name{0}; name < isMark.size() && !prefix.empty(); ++name)
        isMark[name] = scene.trace().names[name].starts_with(prefix);

    for (Index place = 0; place < end; ++place) {
        const Op& mark = scene.op(side.ops[place]);
        if (!isMark[mark.name])
            continue;
        LinkMap::Step step{place, end, stepLabel(scene.trace().names[mark.name], side.steps.size() + 1)};
        if (closes) {
            while (place + 1 < end && scene.op(side.ops[place + 1]).timed() &&
                   scene.op(side.ops[place + 1]).start < mark.end())
                ++place;
            step.first = side.steps.empty() ? 0 : side.steps.back().end;
            step.end = place + 1;
        } else if (!side.steps.empty()) {
            side.steps.back().end = place;
        }
        side.steps.push_back(std::move(step));
    }
}

/// An annotation may be in one trace alone, so only an operator shows that the two part.
void findFaults(const RankScene& scene, LinkMap& map)
{
    std::pair<bool, Index> earliest(true, none); // whether it comes before any match, and after how many
    for (LinkMap::Side* side : {&map.host, &map.device}) {
        Index matches = 0;
        for (Index place = 0; place < side->ops.size(); ++place) {
            const Op& op = scene.op(side->ops[place]);
            matches += isMatched(op) ? 1 : 0;
            if (isMatched(op) || op.annotation || op.foreign || op.enclosing)
                continue;
            if (const std::pair when(matches == 0, matches); when < earliest) {
                earliest = when;
                map.parting = side->ops[place];
            }
            if (!op.outside)
                side->faults.push_back(place);
        }
    }
}

std::string stepsText(const LinkMap::Side& device, Index first, Index last)
{
    const auto stepAt = [&](Index place) {
        return std::ranges::upper_bound(device.steps, place, {}, &LinkMap::Step::end);
    };
    if (device.steps.size() < 2 || stepAt(first) == device.steps.end())
        return "";
    const auto from = stepAt(first);
    const auto to = std::min(stepAt(last), device.steps.end() - 1);
    if (to - from + 1 == std::ssize(device.steps))
        return fmt::format(", in all {} steps", device.steps.size());
    const std::string which =
        from == to ? "step " + from->label : fmt::format("steps {} to {}", from->label, to->label);
    return fmt::format(", in {} of the device trace's {}", which, device.steps.size());
}

void summarise(const RankScene& scene, LinkMap& map)
{
    std::vector<OpIndex> matched;
    std::ranges::copy_if(map.device.ops, std::back_inserter(matched),
                         [&](OpIndex op) { return isMatched(scene.op(op)); });
    map.summary = "No operator is in both traces.";
    if (!matched.empty()) {
        const OpIndex middle = matched[matched.size() / 2];
        map.hostShift = std::int64_t{map.device.placeOf[middle]} - map.host.placeOf[middle];
        map.summary =
            fmt::format("{} matched{}.", counted(matched.size(), "operator"),
                        stepsText(map.device, map.device.placeOf[matched.front()], map.device.placeOf[matched.back()]));
    }
    const auto mention = [&](std::size_t count, std::string_view what) {
        if (count > 0)
            map.summary += fmt::format(" {} {}.", grouped(count), what);
    };
    mention(map.host.ops.size() - map.forked.size() - matched.size(), "only in the host trace");
    // Annotations that have no record are no operators, here as in the list of problems.
    const auto eventsAlone = std::ranges::count_if(
        map.device.ops, [&](OpIndex op) { return !isMatched(scene.op(op)) && !scene.op(op).annotation; });
    mention(static_cast<std::size_t>(eventsAlone), "only in the device trace");
    mention(map.forked.size(), "operators from forked processes");
}

} // namespace

Index LinkMap::placeAt(const RankScene& scene, Nanos time) const
{
    const auto after = std::ranges::upper_bound(device.ops, time, {}, [&](OpIndex op) { return scene.op(op).start; });
    return static_cast<Index>(std::max<std::ptrdiff_t>(after - device.ops.begin() - 1, 0));
}

LinkMap mapLinks(const RankScene& scene, const Progress& progress)
{
    LinkMap map;
    listHostRecords(scene, map);
    listEvents(scene, map, progress);
    for (LinkMap::Side* side : {&map.host, &map.device})
        numberPlaces(*side, scene.trace());
    findSteps(scene, map.host, static_cast<Index>(map.host.ops.size() - map.forked.size()));
    findSteps(scene, map.device, static_cast<Index>(map.device.ops.size()));
    findFaults(scene, map);
    for (OpIndex op = scene.trace().deviceBegin; op < scene.trace().ops.size(); ++op) {
        if (scene.model().scope.statuses[op] == ExportStatus::Unlinked)
            map.unlinkedKernels.push_back(map.placeAt(scene, scene.op(op).start));
    }
    std::ranges::sort(map.unlinkedKernels);
    summarise(scene, map);
    return map;
}

bool concernsOperatorLinks(ProblemKind kind)
{
    using enum ProblemKind;
    return std::ranges::count(std::array{ForkedWriters, DuplicateId, DifferentRuns, WindowMismatch, MissingParent,
                                         UnmatchedHostOp, UnmatchedEvent, MissingMetadata},
                              kind) > 0;
}

bool concernsLinks(ProblemKind kind)
{
    return concernsOperatorLinks(kind) || kind == ProblemKind::UnlinkedKernel || kind == ProblemKind::MissingLaunch;
}

} // namespace tracemend
