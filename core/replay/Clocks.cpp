#include "core/replay/Clocks.h"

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
    Aligner(const World& world, const std::vector<MatchedCollective>& collectives)
        : m_world(world), m_collectives(collectives), m_clocks(world.ranks.size()), m_aligned(world.ranks.size()),
          m_attends(world.ranks.size()), m_reference(collectives.size())
    {
    }

    std::vector<Clock> run()
    {
        for (std::size_t rank = 0; rank < m_clocks.size(); ++rank)
            m_clocks[rank].base =
                m_world.ranks[rank].source->reduced.baseTime - m_world.ranks[0].source->reduced.baseTime;
        for (Index at = 0; at < m_collectives.size(); ++at) {
            for (const MatchedCollective::Participant participant : m_collectives[at].participants) {
                if (transferOf(m_world, participant).start != noTime)
                    m_attends[participant.rank].emplace_back(at, participant);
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
            for (const auto& [collective, participant] : m_attends[rank]) {
                if (m_reference[collective])
                    continue;
                m_reference[collective] = participant;
                for (const MatchedCollective::Participant other : m_collectives[collective].participants) {
                    if (!m_aligned[other.rank])
                        queue.push_back(other.rank);
                }
            }
        }
    }

    Bounds boundsOf(Index rank) const
    {
        Bounds bounds;
        for (const auto& [collective, participant] : m_attends[rank]) {
            const std::optional<MatchedCollective::Participant>& reference = m_reference[collective];
            const Comm& comm = commOf(m_world, participant);
            if (!reference || (!comm.isPointToPoint() && !synchronizes(comm.type)))
                continue;
            const ReducedGraph::Transfer& own = transferOf(m_world, participant);
            const ReducedGraph::Transfer& other = transferOf(m_world, *reference);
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
    const std::vector<MatchedCollective>& m_collectives;
    std::vector<Clock> m_clocks;
    std::vector<bool> m_aligned;
    std::vector<std::vector<std::pair<Index, MatchedCollective::Participant>>>
        m_attends; ///< By rank: its timed collectives.
    std::vector<std::optional<MatchedCollective::Participant>>
        m_reference; ///< By collective: a participant that is aligned.
};

} // namespace

std::vector<Clock> alignClocks(const World& world, const std::vector<MatchedCollective>& collectives)
{
    return Aligner(world, collectives).run();
}

} // namespace tracemend
