#pragma once

#include "core/replay/Clocks.h"

namespace tracemend {

/// A collective, with each participant's time split into waiting for the others and the transfer itself.
struct MeasuredCollective {
    MatchedCollective collective;
    std::vector<Nanos> waits; ///< For each participant.
    Index last = 0;           ///< The participant that came last.
    Nanos start = noTime;     ///< When it did, on the common clock. noTime if some participant has no time.
    Nanos transfer = 0;       ///< From then until the first of those that waited for it was done.
    Nanos end = 0;            ///< When the last participant was done, after the latest rank had started,
    Nanos replayedEnd = 0;    ///< and the same in the replay.
};

struct RankReplay {
    int rank = 0;
    Clock clock;
    Nanos waiting = 0; ///< For other ranks, within its communication.
    Nanos transfer = 0;
    Index timesLast = 0;
    Nanos delayCaused = 0;         ///< Where it was last: how long after the one before it.
    TransferTimes scaledTransfers; ///< Of its scaled ops that other ranks were seen to take part in.
    Nanos replayed = 0;            ///< From its own start to its own end.
    Nanos critical = 0;            ///< Its own time on the critical path.
    Nanos start = 0;               ///< After that of the first rank.
    std::vector<Nanos> commTimes;  ///< By comm: how long it takes in the replay, with its waiting.
};

/// All ranks, matched and run together.
struct MultiRankReplay {
    std::vector<MeasuredCollective> collectives; ///< In order of time.
    std::vector<RankReplay> ranks;               ///< As in the world.
    bool ran = false;                            ///< False after a deadlock, and while some rank has no replay.
    Timing timing;            ///< Only what was measured and replayed, from the first start to the last end.
    bool sharesClock = false; ///< Some timed transfer is matched. Else the ranks need not even be of one run.
    Nanos criticalTransfers = 0;
    std::map<Faster, Nanos> replayedIfFaster;             ///< If it ran.
    std::vector<MatchedCollective::Participant> deadlock; ///< Transfers that each wait for the next.

    /// The ranks that held the others up for much of the run, the worst first.
    std::vector<const RankReplay*> stragglers() const;
};

/// Matches the ranks' communication, aligns their clocks, and runs them with unlimited resources.
MultiRankReplay replayRanks(const World& world);

} // namespace tracemend
