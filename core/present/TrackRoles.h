#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// What a thread or a stream is for.
struct TrackRole {
    std::string title;         ///< "autograd thread", "NCCL stream 20"
    bool communicates = false; ///< At least one of its ops does.
    bool isMain = false;       ///< The thread that marks the iterations, or the stream that computes most.
    bool isQuiet = false;      ///< A thread with next to no operators.
};

/// Classifies each track by its first ops. O(n).
ByTrack<TrackRole> findTrackRoles(const Model& model);

/// Whether a device op is a copy or a memset, by its name.
bool isCopy(std::string_view name);

} // namespace tracemend
