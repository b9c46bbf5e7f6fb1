#pragma once

#include "core/base/IdIndex.h"
#include "core/import/link/EventTree.h"
#include "core/import/link/NameMatch.h"

namespace tracemend {

/// Which timed event each host record is, and the reverse.
struct HostLinks {
    std::vector<Index> eventOf;
    std::vector<OpIndex> opOf;
    std::vector<Evidence> evidence;

    HostLinks(Index records, Index events) : eventOf(records, none), opOf(events, none), evidence(records) {}

    void link(OpIndex op, Index event, Evidence why)
    {
        eventOf[op] = event;
        opOf[event] = op;
        evidence[op] = why;
    }
    void unlink(OpIndex op)
    {
        opOf[eventOf[op]] = none;
        eventOf[op] = none;
        evidence[op] = Evidence::None;
    }
};

/// What the steps that link host operators to timed events look at.
struct LinkInput {
    const HostRecords& host;
    const DeviceEvents& device;
    const EventTree& tree;
    const Names& names;
    const NameMatch& match;
    const Progress& progress;
};

/// Links by record function id if nearly every id finds its name, and not at all otherwise. Where forked writers
/// leave several records for one event, the call structure and the neighbours in the file decide. O(n).
void linkByRecordId(const LinkInput& input, HostLinks& links, LinkFindings& findings);

/// Aligns each thread's call tree by name and order, around the links that exist, or else around sequence numbers
/// and numbered steps. Needs each record's parent, and the records in the order of their ids. Near-linear.
void linkByStructure(const LinkInput& input, std::span<const OpIndex> byId, HostLinks& links, LinkFindings& findings);

} // namespace tracemend
