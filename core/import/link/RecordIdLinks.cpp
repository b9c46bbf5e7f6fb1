#include "core/import/link/HostLinks.h"

#include <utility>

namespace tracemend {
namespace {

bool hasId(const Event& event)
{
    return event.key != noId && event.key != 0;
}

/// For each record, a weight by the length of the run of records around it whose events end one after another. A
/// process flushes several records at a time, in the order in which they ended, so its own runs are long and a twin's
/// are not.
std::vector<Index> runLengths(const LinkInput& input, const std::vector<Index>& candidateEvent)
{
    const Column<Event>& events = input.device.operators;
    std::vector<Index> endedAfter(events.size(), none);
    for (const std::vector<Index>& track : input.tree.byTrack) {
        std::vector<Index> open;
        Index last = none;
        const auto closeUntil = [&](Index parent) {
            for (; !open.empty() && open.back() != parent; open.pop_back())
                endedAfter[open.back()] = std::exchange(last, open.back());
        };
        for (const Index event : track) {
            closeUntil(input.tree.parent[event]);
            open.push_back(event);
        }
        closeUntil(none);
    }
    const auto count = static_cast<Index>(candidateEvent.size());
    std::vector<Index> lengths(count, 0);
    for (Index first = 0, last = 0; first < count; first = last) {
        for (last = first + 1; last < count && candidateEvent[last] != none && candidateEvent[last - 1] != none;
             ++last) {
            const bool sameThread = events[candidateEvent[last]].track == events[candidateEvent[last - 1]].track;
            if (sameThread && endedAfter[candidateEvent[last]] != candidateEvent[last - 1])
                break;
        }
        // A worker's first record lies right behind what its parent wrote before the fork, so the end of a run, which
        // only its predecessor vouches for, counts for less than any record that its successor confirms.
        std::fill(lengths.begin() + first, lengths.begin() + last, last - first + 1);
        lengths[last - 1] = last - first > 1 ? 2 : 1;
    }
    return lengths;
}

void chooseAmongTwins(const LinkInput& input, const IdIndex<OpIndex>& byRecordId,
                      const std::vector<Index>& candidateEvent, HostLinks& links)
{
    const HostRecords& host = input.host;
    const std::vector<Index> runs = runLengths(input, candidateEvent);
    for (const std::vector<Index>& track : input.tree.byTrack) {
        std::uint64_t previousId = 0;
        for (const Index event : track) {
            const Index parentEvent = input.tree.parent[event];
            const OpIndex parent = parentEvent == none ? none : links.opOf[parentEvent];
            const auto merit = [&](OpIndex op) {
                return std::tuple(parent != none && host.keys[op].parentId == host.ops[parent].id,
                                  host.ops[op].id > previousId, runs[op]);
            };
            OpIndex best = none;
            for (const OpIndex op : byRecordId.find(input.device.operators[event].key)) {
                if (candidateEvent[op] == event && (best == none || merit(op) > merit(best)))
                    best = op;
            }
            if (best != none) {
                links.link(best, event, Evidence::RecordId);
                previousId = host.ops[best].id;
            }
        }
    }
}

} // namespace

void linkByRecordId(const LinkInput& input, HostLinks& links, LinkFindings& findings)
{
    const HostRecords& host = input.host;
    const Column<Event>& events = input.device.operators;
    const auto byRecordId = IdIndex<OpIndex>::of(
        host.ops.size(),
        [&](OpIndex op) {
            return host.ops[op].isRoot() || host.keys[op].recordId == 0 ? noId : host.keys[op].recordId;
        },
        input.progress);

    constexpr std::size_t mostTwins = 4096;
    std::vector<Index> candidateEvent(host.ops.size(), none);
    std::size_t found = 0;
    std::size_t agreeing = 0;
    bool twins = false;
    for (Index event = 0; event < events.size(); ++event) {
        input.progress.check();
        findings.idsPresent = findings.idsPresent || hasId(events[event]);
        const auto candidates = hasId(events[event]) ? byRecordId.find(events[event].key) : std::span<const OpIndex>();
        if (candidates.empty() || candidates.size() > mostTwins)
            continue;
        bool agrees = false;
        for (const OpIndex op : candidates) {
            if (candidateEvent[op] == none && input.match.agree(host.ops[op].name, events[event].name)) {
                candidateEvent[op] = event;
                twins = twins || agrees;
                agrees = true;
            }
        }
        ++found;
        agreeing += agrees ? 1 : 0;
    }
    // Ids that are off by one still agree a quarter of the time. One damaged name must not spoil a small trace.
    findings.idsTrusted = agreeing > 0 && found - agreeing <= found / 20 + (found > 4 ? 1 : 0);
    if (!findings.idsTrusted)
        return;
    if (twins) {
        chooseAmongTwins(input, byRecordId, candidateEvent, links);
        return;
    }
    for (OpIndex op{0}; op < host.ops.size(); ++op) {
        if (candidateEvent[op] != none)
            links.link(op, candidateEvent[op], Evidence::RecordId);
    }
}

} // namespace tracemend
