#pragma once

#include "core/import/link/HostLinks.h"

namespace tracemend {

/// The op for a process or thread node that the input does not have.
Op madeRoot(OpKind kind, std::uint64_t id, Names& names);

/// Gives each host record its parent, shadows records whose id another has, and appends a placeholder or a root for
/// each parent that was never written. Fills the trace's `byId`, `duplicates` and `process`.
///
/// `writers` is the process of each record, or empty. Of records with one id, the last counts if `lastCounts`; else
/// the first that is linked; else the first.
void buildHostTree(HostRecords& host, const IdIndex<OpIndex>& ids, const std::vector<Index>& writers,
                   const HostLinks& links, bool lastCounts, Trace& trace);

/// Puts each host op on a track: that of its event, else that of its thread's other ops, else a new one.
void placeOnTracks(HostRecords& host, const std::vector<Index>& writers, Trace& trace);

} // namespace tracemend
