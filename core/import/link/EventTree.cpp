#include "core/import/link/EventTree.h"

#include "core/base/Parallel.h"

namespace tracemend {
namespace {

void sortByStart(const Column<Event>& events, std::vector<Index>& rows, const Progress& progress)
{
    const auto earlier = [&](Index a, Index b) {
        progress.check();
        return events[a].start < events[b].start;
    };
    if (!std::ranges::is_sorted(rows, earlier))
        std::ranges::stable_sort(rows, earlier);
}

/// On a whole-microsecond clock many operators start together. The profiler numbers them as they start.
void orderTies(const Column<Event>& events, std::vector<Index>& rows, bool byNumber)
{
    for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
        last = std::find_if(first, rows.end(), [&](Index row) { return events[row].start != events[*first].start; });
        if (last - first == 1)
            continue;
        const bool numbered =
            byNumber && std::all_of(first, last, [&](Index row) { return events[row].externalId != noId; });
        std::stable_sort(first, last, [&](Index a, Index b) {
            return std::tuple(numbered ? events[a].externalId : 0, -events[a].duration, events[a].externalId) <
                   std::tuple(numbered ? events[b].externalId : 0, -events[b].duration, events[b].externalId);
        });
    }
}

std::vector<std::vector<Index>> rowsByTrack(const Column<Event>& events, std::size_t tracks)
{
    std::vector<std::vector<Index>> result(tracks);
    for (Index row = 0; row < events.size(); ++row) {
        if (events[row].start != noTime)
            result[events[row].track].push_back(row);
    }
    return result;
}

} // namespace

EventTree nestEvents(const DeviceEvents& events, bool hasHostTrace, const Progress& progress)
{
    progress.check();
    const Column<Event>& operators = events.operators;
    EventTree tree{rowsByTrack(operators, events.tracks.size()), std::vector<Index>(operators.size(), none)};
    parallelFor(tree.byTrack.size(), [&](std::size_t track) {
        std::vector<Index>& rows = tree.byTrack[track];
        sortByStart(operators, rows, progress);
        orderTies(operators, rows, hasHostTrace);
        std::vector<Index> open;
        for (const Index row : rows) {
            progress.check();
            const Event& event = operators[row];
            // Start and duration are rounded apart, so a child may seem to outlast its parent by a microsecond.
            while (!open.empty() && (operators[open.back()].end() <= event.start ||
                                     operators[open.back()].end() + microsecond < event.end()))
                open.pop_back();
            tree.parent[row] = open.empty() ? none : open.back();
            open.push_back(row);
        }
    });
    return tree;
}

std::vector<Index> findCallers(const DeviceEvents& events, const EventTree& tree, const Progress& progress)
{
    progress.check();
    const Column<Event>& operators = events.operators;
    std::vector<Index> callers(events.calls.size(), none);
    std::vector<std::vector<Index>> calls = rowsByTrack(events.calls, events.tracks.size());
    parallelFor(calls.size(), [&](std::size_t track) {
        sortByStart(events.calls, calls[track], progress);
        const std::vector<Index>& rows = tree.byTrack[track];
        std::vector<Index> open;
        std::size_t next = 0;
        for (const Index row : calls[track]) {
            progress.check();
            const Event& call = events.calls[row];
            const auto closeBefore = [&](Nanos time) {
                while (!open.empty() && operators[open.back()].end() < time)
                    open.pop_back();
            };
            for (; next < rows.size() && operators[rows[next]].start <= call.start; ++next) {
                closeBefore(operators[rows[next]].start);
                open.push_back(rows[next]);
            }
            closeBefore(call.start);
            const Nanos slack = call.start % microsecond == 0 && call.duration % microsecond == 0 ? microsecond : 0;
            constexpr std::size_t reach = 256;
            for (std::size_t depth = open.size(); depth-- > 0 && open.size() - depth < reach;) {
                const Event& around = operators[open[depth]];
                if (around.end() < std::max(call.start, call.end() - slack))
                    continue;
                // Where the clock leaves it open which of two neighbours made the call, its External id says.
                const bool neighbourNamed = callers[row] != none && around.externalId == call.externalId &&
                                            around.end() < operators[callers[row]].end();
                if (callers[row] == none || neighbourNamed)
                    callers[row] = open[depth];
                if (around.start < call.start)
                    break;
            }
        }
    });
    return callers;
}

} // namespace tracemend
