#pragma once

#include "core/import/link/HostLinks.h"

namespace tracemend {

/// The times at which both traces were recording: one interval for each device trace.
class Overlap {
public:
    /// All time, for a device trace that stands alone.
    Overlap() : m_stretches{{-maxTime, maxTime}} {}
    /// Finds the overlap from the links.
    Overlap(const OpRows& ops, const DeviceEvents& device, const HostLinks& links, const Trace& trace);

    bool contains(Nanos time) const;

private:
    std::vector<std::pair<Nanos, Nanos>> m_stretches;
};

/// Marks the host ops outside the overlap, and the scopes that reach into it.
void markOutsideOverlap(OpRows& ops, const DeviceEvents& device, const HostLinks& links, const Trace& trace);

} // namespace tracemend
