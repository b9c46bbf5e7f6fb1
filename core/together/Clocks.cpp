#include "core/together/Clocks.h"

namespace tracemend {
namespace {

Nanos medianOf(std::vector<Nanos> values)
{
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

/// What the transfers between one rank and those that are aligned say of its correction.
struct Bounds {
    Nanos lowest = -maxTime;
    Nanos highest = maxTime;
    std::vector<Nanos> ends; ///< Each would make a transfer end at one moment on both sides.
    bool allSynchronize = true;

    Nanos correction() const
    {
        constexpr Nanos slack = 10 * microsecond; // of the stamps themselves
        constexpr Nanos steadiness = 10;
        const Nanos typical = medianOf(ends);
        std::vector<Nanos> deviations;
        for (const Nanos end : ends)
            deviations.push_back(std::abs(end - typical));
        const Nanos spread = std::max(medianOf(deviations), slack);
        const bool isSteady = allSynchronize && ends.size() >= 3 && std::abs(typical) / steadiness > spread;
        if (!isSteady && lowest <= slack && highest >= -slack)
            return 0;
        return lowest <= highest ? std::clamp(typical, lowest, highest) : typical;
    }
};

class Aligner {
public:
    Aligner(const World& world, const std::vector<Meeting>& meetings)
        : m_world(world), m_meetings(meetings), m_clocks(world.ranks.size()), m_aligned(world.ranks.size()),
          m_attends(world.ranks.size()), m_reference(meetings.size())
    {
    }

    std::vector<Clock> run()
    {
        for (std::size_t rank = 0; rank < m_clocks.size(); ++rank)
            m_clocks[rank].base =
                m_world.ranks[rank].source->outline.baseTime - m_world.ranks[0].source->outline.baseTime;
        for (Index at = 0; at < m_meetings.size(); ++at) {
            for (const Meeting::Party party : m_meetings[at].parties) {
                if (transferOf(m_world, party).start != noTime)
                    m_attends[party.rank].emplace_back(at, party);
            }
        }
        for (Index first = 0; first < m_clocks.size(); ++first)
            alignFrom(first);
        return std::move(m_clocks);
    }

private:
    /// Each rank is aligned with those before it, so that ranks which never meet still share a clock.
    void alignFrom(Index first)
    {
        std::vector<Index> queue{first};
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const Index rank = queue[next];
            if (m_aligned[rank])
                continue;
            m_aligned[rank] = true;
            if (const Bounds bounds = boundsOf(rank); !bounds.ends.empty())
                m_clocks[rank].correction = bounds.correction();
            for (const auto& [meeting, party] : m_attends[rank]) {
                if (m_reference[meeting])
                    continue;
                m_reference[meeting] = party;
                for (const Meeting::Party other : m_meetings[meeting].parties) {
                    if (!m_aligned[other.rank])
                        queue.push_back(other.rank);
                }
            }
        }
    }

    Bounds boundsOf(Index rank) const
    {
        Bounds bounds;
        for (const auto& [meeting, party] : m_attends[rank]) {
            const std::optional<Meeting::Party>& reference = m_reference[meeting];
            const Comm& comm = commOf(m_world, party);
            if (!reference || (!comm.isPointToPoint() && !synchronizes(comm.type)))
                continue;
            const Outline::Transfer& own = transferOf(m_world, party);
            const Outline::Transfer& other = transferOf(m_world, *reference);
            const auto lead = [&](Nanos others, Nanos ours) {
                return addTime(m_clocks[reference->rank].toCommon(others), -m_clocks[rank].toCommon(ours));
            };
            // A send may end before its receive begins.
            if (comm.type != CommType::Send)
                bounds.lowest = std::max(bounds.lowest, lead(other.posted, own.end));
            if (comm.type != CommType::Recv)
                bounds.highest = std::min(bounds.highest, lead(other.end, own.posted));
            bounds.ends.push_back(lead(other.end, own.end));
            bounds.allSynchronize &= !comm.isPointToPoint();
        }
        return bounds;
    }

    const World& m_world;
    const std::vector<Meeting>& m_meetings;
    std::vector<Clock> m_clocks;
    std::vector<bool> m_aligned;
    std::vector<std::vector<std::pair<Index, Meeting::Party>>> m_attends; ///< By rank: its timed meetings.
    std::vector<std::optional<Meeting::Party>> m_reference;               ///< By meeting: a party that is aligned.
};

} // namespace

std::vector<Clock> alignClocks(const World& world, const std::vector<Meeting>& meetings)
{
    return Aligner(world, meetings).run();
}

} // namespace tracemend
