#include "core/graph/rules/Repeats.h"

#include "core/base/SortedRows.h"
#include "core/graph/rules/Thresholds.h"

#include <numeric>

namespace tracemend {
namespace {

constexpr std::uint64_t hashBase = 0x9E37'79B9'7F4A'7C15;

bool isWaitingCall(CallRole role)
{
    return role == CallRole::StreamWaitEvent || role == CallRole::StreamSync || role == CallRole::DeviceSync ||
           role == CallRole::EventSync;
}

/// Spreads the bits of a number, as a polynomial hash needs.
std::uint64_t scrambled(std::uint64_t value)
{
    value = (value + 1) * hashBase;
    return (value ^ value >> 29) * hashBase;
}

} // namespace

Repeats::Repeats(const Repaired& state, const DeviceSchedule& schedule, const Iterations& iterations)
    : m_state(state), m_schedule(schedule), m_itemOf(schedule.byOp.size(), none)
{
    std::vector<std::uint64_t> labels;
    listItems(iterations, labels);

    for (std::size_t first = 0, end = 0; first < m_items.size(); first = end) {
        while (end < m_items.size() && m_items[end].iteration == m_items[first].iteration)
            ++end;
        findPlaces(std::span(m_items).subspan(first, end - first), std::span(labels).subspan(first, end - first));
    }
    m_byPlace.resize(m_items.size());
    std::iota(m_byPlace.begin(), m_byPlace.end(), 0);
    std::ranges::stable_sort(m_byPlace, {}, [this](Index item) { return m_items[item].place; });
}

/// A rolling hash of the labels within reach of each item of one iteration.
void Repeats::findPlaces(std::span<Item> items, std::span<const std::uint64_t> labels)
{
    constexpr std::size_t reach = thresholds::repeatContext;
    std::uint64_t weightOfOldest = 1;
    for (std::size_t step = 0; step <= 2 * reach; ++step)
        weightOfOldest *= hashBase;
    std::uint64_t hash = 0;
    for (std::size_t newest = 0; newest < labels.size() + reach; ++newest) {
        hash = hash * hashBase + (newest < labels.size() ? labels[newest] : 0);
        if (newest > 2 * reach)
            hash -= weightOfOldest * labels[newest - 2 * reach - 1];
        if (newest >= reach)
            items[newest - reach].place = hash;
    }
}

void Repeats::listItems(const Iterations& iterations, std::vector<std::uint64_t>& labels)
{
    const Trace& trace = m_state.trace;
    std::vector<const Call*> waiting;
    for (CallIndex index{0}; index < trace.calls.size(); ++index) {
        if (const Call& call = trace.calls[index];
            call.start != noTime && isWaitingCall(trace.names.traits(call.name).role))
            waiting.push_back(&call);
    }
    std::ranges::stable_sort(waiting, {}, &Call::start);
    auto call = waiting.begin();
    const auto addCallsBefore = [&](Nanos time) {
        for (; call != waiting.end() && (*call)->start < time; ++call) {
            m_items.push_back({(*call)->end(), nullptr, iterations.at((*call)->start) + 1});
            labels.push_back(scrambled((*call)->name));
        }
    };
    for (const Slot* slot : m_schedule.byLaunch) {
        if (slot->start == maxTime)
            continue;
        addCallsBefore(slot->launched);
        const Op& op = m_state.ops[slot->op];
        const CallIndex launch = trace.launch(slot->op).call;
        m_itemOf[slot->op - m_schedule.deviceBegin] = static_cast<Index>(m_items.size());
        m_items.push_back(
            {launch == none ? slot->launched : trace.calls[launch].end(), slot, iterations.at(slot->launched) + 1});
        labels.push_back(scrambled(std::uint64_t{op.track + 1U} << 32 | op.name));
    }
    addCallsBefore(maxTime);
}

std::vector<std::pair<Index, Index>> Repeats::occurrences(Index from, Index to) const
{
    constexpr std::size_t mostCompared = 4096;
    const auto everywhere = rowsWith(m_byPlace, m_items[to].place, [this](Index item) { return m_items[item].place; });
    const auto iterationOf = [this](Index item) { return m_items[item].iteration; };
    const Index earliest = std::max<Index>(iterationOf(to), 1) - 1;
    const std::span places(std::ranges::lower_bound(everywhere, earliest, {}, iterationOf),
                           std::ranges::upper_bound(everywhere, iterationOf(to) + 1, {}, iterationOf));
    std::vector<std::pair<Index, Index>> found;
    for (std::size_t at = 0; at < places.size(); at += places.size() / mostCompared + 1) {
        const Index source = places[at] + from - to;
        if (source >= m_items.size() || iterationOf(source) < earliest)
            continue;
        if (m_items[source].place == m_items[from].place && m_items[source].slot)
            found.emplace_back(source, places[at]);
    }
    return found;
}

std::uint64_t Repeats::keyOf(Index from, Index to) const
{
    if (from >= m_items.size() || to >= m_items.size())
        return 0;
    return scrambled(scrambled(scrambled(m_items[from].place) + (to - from)) + m_items[to].iteration) +
           m_items[to].place;
}

Repeats::Evidence Repeats::evidenceOf(Index from, Index to, bool toHost, Memo& memo) const
{
    if (from >= m_items.size() || to >= m_items.size())
        return {};
    const auto [known, isNew] = memo.try_emplace(keyOf(from, to) + (toHost ? 1 : 0));
    Evidence& evidence = known->second;
    if (!isNew)
        return evidence;
    for (const auto& [source, target] : occurrences(from, to)) {
        const Slot* awaited = m_items[source].slot;
        const Slot* waiter = toHost ? nullptr : m_items[target].slot;
        const Nanos wentOn =
            waiter ? waiter->start + thresholds::recordedOverlap : m_items[target].callEnd + thresholds::pollingWakeUp;
        evidence.refuted = evidence.refuted || awaited->end > wentOn;
        evidence.heldUp += waiter && wasHeldUp(awaited, waiter) ? 1 : 0;
    }
    return evidence;
}

Repeats::Evidence Repeats::ofStreamWait(const Slot* from, const Slot* to, Memo& memo) const
{
    return evidenceOf(itemOf(from), itemOf(to), false, memo);
}

Repeats::Evidence Repeats::ofHostWait(const Slot* from, Nanos resumed, Memo& memo) const
{
    // The call that waited, or else the next one.
    const auto next =
        std::ranges::partition_point(m_items, [resumed](const Item& item) { return item.callEnd < resumed; });
    return evidenceOf(itemOf(from), static_cast<Index>(next - m_items.begin()), true, memo);
}

std::vector<std::pair<const Repeats::Slot*, const Repeats::Slot*>> Repeats::occurrencesOf(const Slot* from,
                                                                                          const Slot* to) const
{
    std::vector<std::pair<const Slot*, const Slot*>> pairs;
    if (itemOf(from) == none || itemOf(to) == none)
        return pairs;
    for (const auto& [source, target] : occurrences(itemOf(from), itemOf(to)))
        pairs.emplace_back(m_items[source].slot, m_items[target].slot);
    return pairs;
}

bool Repeats::wasHeldUp(const Slot* from, const Slot* to) const
{
    const Slot* ahead = m_schedule.previous(to, m_state.ops[to->op].track);
    const Nanos ready = std::max(to->launched, ahead ? ahead->end : noTime);
    const Nanos delay = to->start - ready;
    const Nanos wakeUp = std::max(thresholds::streamWakeUp, delay / thresholds::streamWakeUpShare);
    return delay >= thresholds::lateStart && from->end > ready && from->end <= to->start + thresholds::rounding &&
           to->start - from->end <= wakeUp;
}

} // namespace tracemend
