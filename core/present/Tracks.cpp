#include "core/present/Tracks.h"

#include "core/base/Parallel.h"

namespace tracemend {
namespace {

/// Deeper slices share the last row.
constexpr std::size_t mostRows = 48;

Slice sliceOf(const Repaired& state, Row::Kind kind, Index item)
{
    if (kind == Row::Kind::Ops)
        return {state.ops[item].start, state.ops[item].end(), state.ops[item].name, item};
    if (kind == Row::Kind::Calls) {
        const Call& call = state.trace.calls[item];
        return {call.start, call.end(), call.name, call.op};
    }
    const Frame& frame = state.trace.frames[item];
    return {frame.start, frame.start + frame.duration, frame.name, none};
}

/// Puts each slice in the first row below those that are still open: nested by time, and never hidden.
std::vector<Row> stack(const Repaired& state, Row::Kind kind, std::vector<Index> items, bool nests)
{
    const auto earlier = [&](Index a, Index b) {
        const Slice left = sliceOf(state, kind, a);
        const Slice right = sliceOf(state, kind, b);
        return left.start != right.start ? left.start < right.start : kind == Row::Kind::Frames && left.end > right.end;
    };
    if (!std::ranges::is_sorted(items, earlier))
        std::ranges::stable_sort(items, earlier);
    std::vector<Row> rows;
    std::vector<Nanos> busyUntil;
    for (const Index item : items) {
        const Slice slice = sliceOf(state, kind, item);
        std::size_t row = nests ? busyUntil.size() : 0;
        while (nests && row > 0 && busyUntil[row - 1] <= slice.start)
            --row;
        while (!nests && row < busyUntil.size() && busyUntil[row] > slice.start)
            ++row;
        row = std::min(row, mostRows - 1);
        if (row == rows.size()) {
            rows.emplace_back(kind);
            busyUntil.emplace_back();
        }
        rows[row].append(item, slice.start);
        busyUntil[row] = slice.end;
    }
    return rows;
}

} // namespace

Slice Row::slice(const Repaired& state, Index position) const
{
    return sliceOf(state, m_kind, m_items[position]);
}

Index Row::firstFrom(const Repaired& state, Nanos time, Index from) const
{
    // The answer is usually near `from`, so the search widens from there.
    std::size_t low = std::min<std::size_t>(from / stride, m_starts.size());
    std::size_t step = 1;
    for (; low + step < m_starts.size() && m_starts[low + step] < time; step *= 2)
        low += step;
    const auto block =
        std::lower_bound(m_starts.data() + low, m_starts.data() + std::min(low + step, m_starts.size()), time) -
        m_starts.data();
    Index last = std::clamp(static_cast<Index>(block) * stride, std::min(from, size()), size());
    for (Index first = std::max(std::min(from, last), last < stride ? 0 : last - stride); first < last;) {
        const Index middle = first + (last - first) / 2;
        if (slice(state, middle).start < time)
            first = middle + 1;
        else
            last = middle;
    }
    return last;
}

Index Row::firstReaching(const Repaired& state, Nanos time) const
{
    const Index next = firstFrom(state, time);
    return next > 0 && slice(state, next - 1).end >= time ? next - 1 : next;
}

void Row::append(Index item, Nanos start)
{
    if (size() % stride == 0)
        m_starts.push_back(start);
    m_items.push_back(item);
}

Tracks layOutTracks(const Model& model, const Model* earlierModel, const Tracks* earlier)
{
    const Trace& trace = *model.trace;
    const Repaired& state = model.state;
    const bool sameThreads =
        earlier && earlierModel->calls == model.calls && earlierModel->iterations == model.iterations;
    std::vector<std::vector<Index>> ops(trace.lanes.size());
    std::vector<std::vector<Index>> calls(trace.lanes.size());
    std::vector<std::vector<Index>> frames(trace.lanes.size());
    const auto isDrawn = [&](OpIndex op) { return state.ops[op].timed() && !state.ops[op].shadowed; };
    for (OpIndex op = trace.eventOnlyBegin; op < trace.deviceBegin && !sameThreads; ++op) {
        if (isDrawn(op))
            ops[state.ops[op].lane].push_back(op);
    }
    for (Index call = 0; call < trace.calls.size() && !sameThreads; ++call) {
        if (trace.calls[call].start != noTime)
            calls[trace.calls[call].lane].push_back(call);
    }
    for (Index frame = 0; frame < trace.frames.size() && !sameThreads; ++frame)
        frames[trace.frames[frame].lane].push_back(frame);

    Tracks tracks;
    tracks.byLane.resize(trace.lanes.size());
    parallelFor(trace.lanes.size(), [&](std::size_t lane) {
        const bool isStream = trace.lanes[lane].isStream;
        if (sameThreads && !isStream) {
            tracks.byLane[lane] = earlier->byLane[lane];
            return;
        }
        for (const CallOrder::Entry& entry : model.calls->byLane[lane]) {
            if (isDrawn(entry.op))
                ops[lane].push_back(entry.op);
        }
        for (const DeviceSchedule::Slot& slot : model.schedule->byLane[lane]) {
            if (isDrawn(slot.op) && !state.ops[slot.op].badTime)
                ops[lane].push_back(slot.op);
        }
        tracks.byLane[lane] =
            std::make_shared<Track>(Track{stack(state, Row::Kind::Ops, std::move(ops[lane]), !isStream),
                                          stack(state, Row::Kind::Calls, std::move(calls[lane]), true),
                                          stack(state, Row::Kind::Frames, std::move(frames[lane]), true)});
    });
    for (const auto& track : tracks.byLane) {
        for (const std::vector<Row>* rows : {&track->ops, &track->calls}) {
            for (const Row& row : *rows) {
                const Nanos first = row.slice(state, 0).start;
                tracks.begin = tracks.begin == noTime ? first : std::min(tracks.begin, first);
                tracks.end = std::max(tracks.end, row.slice(state, row.size() - 1).end);
            }
        }
    }
    return tracks;
}

} // namespace tracemend
