#pragma once

#include "core/graph/Model.h"

namespace tracemend {

struct Slice {
    Nanos start = 0;
    Nanos end = 0;
    NameId name;
    OpIndex op = none; ///< For a call, the operator around it.
    CallIndex call = none;
};

/// Slices that do not overlap, in order of time. It holds five bytes for each; the rest is in the model.
class Row {
public:
    enum class Kind : std::uint8_t {
        Ops,
        Calls,
        Frames,
        Spans, ///< Slices that are not in the model, such as a step on a stream.
    };

    explicit Row(Kind kind) : m_kind(kind) {}

    Kind kind() const { return m_kind; }
    Index size() const { return static_cast<Index>(m_items.size()); }
    Slice slice(const Repaired& state, Index position) const;
    /// The first position, from `from` on, whose slice starts at or after `time`. O(log n), with few cache misses.
    Index firstFrom(const Repaired& state, Nanos time, Index from = 0) const;
    /// The first position whose slice ends at or after `time`.
    Index firstReaching(const Repaired& state, Nanos time) const;

    void append(Index item, Nanos start);
    void appendSpan(const Slice& span);

private:
    static constexpr Index stride = 8;

    Kind m_kind;
    std::vector<Index> m_items;
    std::vector<Slice> m_spans;
    std::vector<Nanos> m_starts; ///< Of every `stride`th item.
};

/// The rows of one thread or stream.
struct TrackRows {
    std::vector<Row> ops;
    std::vector<Row> calls;
    std::vector<Row> frames;
};

/// What a timeline draws. Tracks that a repair does not touch are shared with the earlier one.
struct TimelineRows {
    ByTrack<std::shared_ptr<const TrackRows>> byTrack;
    Nanos begin = noTime; ///< Of all that has a valid time.
    Nanos end = noTime;
};

/// `state` has the times to draw, and `earlierState` those of the `earlier` tracks. Both of these may be null.
TimelineRows layOutRows(const Model& model, const Repaired& state, const Repaired* earlierState,
                        const TimelineRows* earlier, const Progress& progress);

} // namespace tracemend
