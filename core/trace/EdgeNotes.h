#pragma once

#include "core/trace/Op.h"
#include <optional>
#include <string_view>
#include <vector>

namespace tracemend {

// An ET has no field for the kind of an edge. Most kinds follow from the tracks at its ends, and a node lists its
// other inputs in the attribute `waits`, each as `kind/evidence/track/lead`: "stream wait/timing/s7/1200;...".

/// A thread or a stream, as an ET numbers it.
struct EtTrack {
    bool isStream = false;
    std::int64_t number = 0;

    auto operator<=>(const EtTrack&) const = default;
};

/// What a node says of one of its inputs. Ids change when an ET is adapted, so it is known by its place and time.
struct EdgeNote {
    EdgeKind kind = EdgeKind::Data;
    EdgeOrigin origin = EdgeOrigin::Recorded;
    EtTrack from;
    Nanos lead = 0; ///< How long before the node it starts.
};

/// The kind of an edge that has no note. Such an edge is a recorded one.
EdgeKind usualKind(bool control, EtTrack from, EtTrack to);

void appendEdgeNote(std::string& text, const EdgeNote& note);
/// Leaves out what it does not understand.
std::vector<EdgeNote> parseEdgeNotes(std::string_view text);

} // namespace tracemend
