#pragma once

#include "core/graph/Iterations.h"
#include "core/graph/rules/DeviceSchedule.h"

#include <unordered_map>

namespace tracemend {

// A training loop runs the same program again and again, so a guess at an edge can be put to the test. If the same two
// places occur elsewhere with the second beginning before the first has ended, there is no such edge:
//
//   step 1   [copy]---[gemm]      looks like a wait
//   step 2   [copy.......]
//                [gemm]           but is none
//
// The program is the sequence of launches and waiting calls. Two places are the same if a number of those agree on
// either side, within their iterations. Only an iteration and the two beside it are compared, so that its edges are the
// same however much of a capture is read.
class Repeats {
public:
    using Slot = DeviceSchedule::Slot;

    /// What all occurrences of an edge show.
    struct Evidence {
        bool refuted = false;
        Index heldUp = 0; ///< How often the second op started late, and just as the first had ended.
    };
    /// What one rule has asked so far.
    using Memo = std::unordered_map<std::uint64_t, Evidence>;

    /// O(n log n).
    Repeats(const Repaired& state, const DeviceSchedule& schedule, const Iterations& iterations);

    Evidence ofStreamWait(const Slot* from, const Slot* to, Memo& memo) const;
    /// `resumed` is when the thread went on.
    Evidence ofHostWait(const Slot* from, Nanos resumed, Memo& memo) const;
    /// Each occurrence of a pair of ops, with the pair itself.
    std::vector<std::pair<const Slot*, const Slot*>> occurrencesOf(const Slot* from, const Slot* to) const;
    /// The same for all pairs with the same occurrences.
    std::uint64_t keyOf(const Slot* from, const Slot* to) const { return keyOf(itemOf(from), itemOf(to)); }
    /// Whether an op started late, and just as another had ended.
    bool wasHeldUp(const Slot* from, const Slot* to) const;

private:
    /// A launch, or a call that waits.
    struct Item {
        Nanos callEnd = 0;
        const Slot* slot = nullptr;
        Index iteration = 0;     ///< Counted from 1, with 0 before the first.
        std::uint64_t place = 0; ///< A hash of the items around it.
    };

    void listItems(const Iterations& iterations, std::vector<std::uint64_t>& labels);
    static void findPlaces(std::span<Item> items, std::span<const std::uint64_t> labels);
    std::uint64_t keyOf(Index from, Index to) const;
    Index itemOf(const Slot* slot) const { return m_itemOf[slot->op - m_schedule.deviceBegin]; }
    std::vector<std::pair<Index, Index>> occurrences(Index from, Index to) const;
    Evidence evidenceOf(Index from, Index to, bool toHost, Memo& memo) const;

    const Repaired& m_state;
    const DeviceSchedule& m_schedule;
    std::vector<Item> m_items;
    std::vector<Index> m_itemOf;  ///< By device op.
    std::vector<Index> m_byPlace; ///< The items.
};

} // namespace tracemend
