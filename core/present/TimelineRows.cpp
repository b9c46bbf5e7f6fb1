#include "core/present/TimelineRows.h"

#include "core/base/Parallel.h"

namespace tracemend {
namespace {

/// Deeper slices share the last row.
constexpr std::size_t mostRows = 48;

template <Row::Kind kind>
inline Slice sliceOf(const Repaired& state, Index item)
{
    if (kind == Row::Kind::Ops) {
        const Op& op = state.ops[OpIndex(item)];
        return {op.start, op.end(), op.name, OpIndex(item)};
    }
    if (kind == Row::Kind::Calls) {
        const Call& call = state.trace.calls[CallIndex(item)];
        return {call.start, call.end(), call.name, call.op, CallIndex(item)};
    }
    const Frame& frame = state.trace.frames[item];
    return {frame.start, frame.start + frame.duration, frame.name, none};
}

/// Puts each slice in the first row below those that are still open: nested by time, and never hidden.
/// `items` are usually two runs that are each in order, of which the second begins at `secondRun`.
template <Row::Kind kind>
std::vector<Row> stack(const Repaired& state, std::vector<Index> items, bool nests, const Progress& progress,
                       std::size_t secondRun = 0)
{
    const auto earlier = [&](Index a, Index b) {
        progress.check();
        const Slice left = sliceOf<kind>(state, a);
        const Slice right = sliceOf<kind>(state, b);
        return left.start != right.start ? left.start < right.start : kind == Row::Kind::Frames && left.end > right.end;
    };
    const auto middle = items.begin() + static_cast<std::ptrdiff_t>(secondRun);
    for (const auto& [first, last] : {std::pair(items.begin(), middle), std::pair(middle, items.end())}) {
        if (!std::is_sorted(first, last, earlier))
            std::stable_sort(first, last, earlier);
    }
    std::inplace_merge(items.begin(), middle, items.end(), earlier);
    std::vector<Row> rows;
    std::vector<Nanos> busyUntil;
    for (const Index item : items) {
        progress.check();
        const Slice slice = sliceOf<kind>(state, item);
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

bool isDrawn(const Op& op)
{
    return op.timed() && !op.shadowed && op.kind != OpKind::Synthetic && !(op.onDevice() && op.badTime);
}

/// The tracks in which some op is drawn otherwise than before.
std::vector<bool> changedTracks(const Repaired& state, const Repaired& earlier)
{
    std::vector<bool> changed(state.trace.tracks.size());
    const auto look = [](const Op& op) { return std::tuple(isDrawn(op), op.start, op.duration, op.track); };
    state.ops.forEachDifference(earlier.ops, [&](OpIndex index) {
        for (const Op* op : {&state.ops[index], &earlier.ops[index]}) {
            if (op->track != none && look(state.ops[index]) != look(earlier.ops[index]))
                changed[op->track] = true;
        }
    });
    return changed;
}

/// For each track that is asked for, the host ops that are not drawn in the order of the calls. In an ET that is all of
/// them: its gaps have no caller, so only its ids are in the order of time.
std::vector<std::vector<Index>> listLooseOps(const Repaired& state, const std::vector<bool>& tracks)
{
    const Trace& trace = state.trace;
    std::vector<std::vector<Index>> loose(tracks.size());
    const auto add = [&](OpIndex op) {
        if (isDrawn(state.ops[op]) && tracks[state.ops[op].track])
            loose[state.ops[op].track].push_back(op);
    };
    for (OpIndex op = trace.eventOnlyBegin; op < trace.deviceBegin; ++op)
        add(op);
    if (trace.traits.idsInLaunchOrder && std::ranges::count(tracks, true) > 0)
        std::ranges::for_each(trace.byId, add);
    return loose;
}

std::vector<Row> stackOps(const Model& model, const Repaired& state, TrackIndex track, std::vector<Index> loose,
                          const Progress& progress)
{
    const std::size_t secondRun = loose.size();
    std::vector<Index> ops = std::move(loose);
    std::span<const CallOrder::Entry> calls;
    if (!model.trace->traits.idsInLaunchOrder)
        calls = model.calls->byTrack[track];
    ops.reserve(secondRun + calls.size() + model.schedule->byTrack[track].size());
    for (const CallOrder::Entry& entry : calls) {
        if (isDrawn(state.ops[entry.op]))
            ops.push_back(entry.op);
    }
    for (const DeviceSchedule::Slot& slot : model.schedule->byTrack[track]) {
        if (isDrawn(state.ops[slot.op]))
            ops.push_back(slot.op);
    }
    return stack<Row::Kind::Ops>(state, std::move(ops), !model.trace->tracks[track].isStream, progress, secondRun);
}

} // namespace

Slice Row::slice(const Repaired& state, Index position) const
{
    const Index item = m_items[position];
    if (m_kind == Kind::Spans)
        return m_spans[item];
    return m_kind == Kind::Ops     ? sliceOf<Kind::Ops>(state, item)
           : m_kind == Kind::Calls ? sliceOf<Kind::Calls>(state, item)
                                   : sliceOf<Kind::Frames>(state, item);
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

void Row::appendSpan(const Slice& span)
{
    append(size(), span.start);
    m_spans.push_back(span);
}

TimelineRows layOutRows(const Model& model, const Repaired& state, const Repaired* earlierState,
                        const TimelineRows* earlier, const Progress& progress)
{
    const Trace& trace = *model.trace;
    const std::vector<bool> changed =
        earlier ? changedTracks(state, *earlierState) : std::vector<bool>(trace.tracks.size(), true);
    std::vector<std::vector<Index>> loose = listLooseOps(state, changed);
    std::vector<std::vector<Index>> calls(trace.tracks.size());
    std::vector<std::vector<Index>> frames(trace.tracks.size());
    for (CallIndex call{0}; call < trace.calls.size() && !earlier; ++call) {
        if (trace.calls[call].start != noTime)
            calls[trace.calls[call].track].push_back(call);
    }
    for (Index frame = 0; frame < trace.frames.size() && !earlier; ++frame)
        frames[trace.frames[frame].track].push_back(frame);

    TimelineRows timeline;
    timeline.byTrack.resize(trace.tracks.size());
    parallelFor(trace.tracks.size(), [&](std::size_t number) {
        const TrackIndex track(number);
        const TrackRows* before = earlier ? earlier->byTrack[track].get() : nullptr;
        timeline.byTrack[track] =
            !changed[track]
                ? earlier->byTrack[track]
                : std::make_shared<TrackRows>(TrackRows{
                      stackOps(model, state, track, std::move(loose[track]), progress),
                      before ? before->calls : stack<Row::Kind::Calls>(state, std::move(calls[track]), true, progress),
                      before ? before->frames
                             : stack<Row::Kind::Frames>(state, std::move(frames[track]), true, progress)});
    });
    for (const auto& trackRows : timeline.byTrack) {
        for (const std::vector<Row>* rows : {&trackRows->ops, &trackRows->calls}) {
            for (const Row& row : *rows) {
                const Nanos first = row.slice(state, 0).start;
                timeline.begin = timeline.begin == noTime ? first : std::min(timeline.begin, first);
                timeline.end = std::max(timeline.end, row.slice(state, row.size() - 1).end);
            }
        }
    }
    return timeline;
}

} // namespace tracemend
