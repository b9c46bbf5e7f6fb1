#include "core/graph/builder/InputChanges.h"

#include "core/base/Parallel.h"

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;

template <typename Item, typename Same>
Change changeOf(const std::vector<Item>& before, const std::vector<Item>& after, Same same)
{
    const auto head = std::mismatch(before.begin(), before.end(), after.begin(), after.end(), same);
    if (head.first == before.end() && head.second == after.end())
        return {};
    const auto tail = std::mismatch(before.rbegin(), std::make_reverse_iterator(head.first), after.rbegin(),
                                    std::make_reverse_iterator(head.second), same);
    return {static_cast<Index>(head.first - before.begin()), static_cast<Index>(before.rend() - tail.first),
            static_cast<Index>(after.rend() - tail.second)};
}

/// Two items are the same only if all that a step looks up through them is the same too.
class Comparison {
public:
    Comparison(const BuildInput& before, const BuildInput& after)
        : m_before(before), m_after(after), m_touched(after.ops.size()), m_waitsDiffer(after.ops.size())
    {
        after.ops.forEachDifference(before.ops, [this](OpIndex op) { touch(op); });
        for (OpIndex op{0}; op < after.statuses.size(); ++op) {
            if (before.statuses[op] != after.statuses[op])
                touch(op);
        }
        for (const std::vector<Comm>* comms : {&before.comms, &after.comms}) {
            for (std::size_t at = 0; at < comms->size();) {
                const OpIndex op = (*comms)[at].op;
                if (!std::ranges::equal(commsOf(before.comms, op), commsOf(after.comms, op)))
                    touch(op);
                at += commsOf(*comms, op).size();
            }
        }
        // An operator that waits for Gloo has changed if that wait has.
        const bool sameWaits = before.waits->ofOperators == after.waits->ofOperators &&
                               before.waits->earlierEnds == after.waits->earlierEnds;
        for (const Waits* waits : {before.waits.get(), after.waits.get()}) {
            for (const auto& earlier : waits->earlierEnds) {
                if (!sameWaits)
                    touch(earlier.first);
            }
            for (const Dependency& wait : waits->ofOperators) {
                if (!sameWaits || m_touched[wait.from])
                    touch(wait.to);
            }
        }

        std::vector<Dependency> differing;
        std::ranges::set_symmetric_difference(
            before.waits->ofDeviceOps, after.waits->ofDeviceOps, std::back_inserter(differing),
            [](const Dependency& a, const Dependency& b) {
                return std::tie(a.to, a.from, a.kind, a.origin) < std::tie(b.to, b.from, b.kind, b.origin);
            });
        for (const Dependency& wait : differing)
            m_waitsDiffer[wait.to] = true;
        for (const Dependency& wait : after.waits->ofDeviceOps)
            m_waitsDiffer[wait.to] = m_waitsDiffer[wait.to] || endDiffers(wait.from);
    }

    Change ofCalls(TrackIndex track) const
    {
        if (m_before.calls == m_after.calls && !m_hostTouched)
            return {};
        return changeOf(m_before.calls->byTrack[track], m_after.calls->byTrack[track],
                        [this](CallOrder::Entry a, CallOrder::Entry b) { return a == b && !touchedOrAbove(a.op); });
    }

    Change ofWaits(TrackIndex track) const
    {
        return changeOf(m_before.waits->ofThreads[track], m_after.waits->ofThreads[track],
                        [this](const HostWait& a, const HostWait& b) {
                            return a == b &&
                                   std::ranges::none_of(a.awaited, [this](OpIndex op) { return endDiffers(op); });
                        });
    }

    Change ofLaunches() const
    {
        return changeOf(m_before.schedule->byLaunch, m_after.schedule->byLaunch, [this](const Slot* a, const Slot* b) {
            return *a == *b && !m_waitsDiffer[a->op] && !touchedOrAbove(a->op);
        });
    }

private:
    void touch(OpIndex op)
    {
        m_touched[op] = true;
        m_hostTouched = m_hostTouched || op < m_after.schedule->deviceBegin;
    }

    /// Whether an op has changed, or any on the way to its kept parent.
    bool touchedOrAbove(OpIndex op) const
    {
        if (m_touched[op] || !m_hostTouched)
            return m_touched[op];
        for (int step = 0; step <= parentReach && (op = m_after.ops[op].parent) != none; ++step) {
            if (m_touched[op] || m_after.kept(op))
                return m_touched[op];
        }
        return false;
    }

    /// Whether waiting for a device op means something else now.
    bool endDiffers(OpIndex op) const
    {
        const OpIndex standIn = m_after.standIn(op);
        return m_touched[op] || standIn != m_before.standIn(op) || (standIn != none && m_touched[standIn]);
    }

    const BuildInput& m_before;
    const BuildInput& m_after;
    ByOp<bool> m_touched;
    ByOp<bool> m_waitsDiffer;
    bool m_hostTouched = false;
};

} // namespace

std::vector<Change> findChanges(const BuildInput& before, const BuildInput& after)
{
    const Comparison comparison(before, after);
    const std::vector<TrackIndex>& threads = after.frame.threads;
    std::vector<Change> changes(2 * threads.size() + 1);
    parallelFor(changes.size(), [&](std::size_t at) {
        if (at == changes.size() - 1)
            changes[at] = comparison.ofLaunches();
        else if (at % 2 == 0)
            changes[at] = comparison.ofCalls(threads[at / 2]);
        else
            changes[at] = comparison.ofWaits(threads[at / 2]);
    });
    return changes;
}

} // namespace tracemend
