#include "core/present/OpTable.h"

#include "core/base/Assert.h"
#include "core/base/Format.h"
#include "core/base/Numbers.h"

#include <fmt/format.h>

#include <numeric>

namespace tracemend {
namespace {

std::uint64_t shownId(const RankScene& scene, OpIndex op)
{
    return scene.op(op).id == noId && scene.op(op).onDevice() ? scene.trace().launch(op).correlation
                                                              : scene.op(op).hostId();
}

void sortOps(const RankScene& scene, const OpQuery& query, std::vector<OpIndex>& ops, const Progress& progress)
{
    const Names& names = scene.trace().names;
    std::vector<NameId> order(names.size());
    std::iota(order.begin(), order.end(), NameId());
    std::ranges::sort(order, [&](NameId a, NameId b) { return names[a] < names[b]; });
    std::vector<Index> nameRanks(names.size());
    for (Index rank = 0; rank < order.size(); ++rank)
        nameRanks[order[rank]] = rank;
    std::vector<std::pair<std::int64_t, OpIndex>> keyed;
    keyed.reserve(ops.size());
    for (const OpIndex index : ops) {
        const Op& op = scene.op(index);
        const std::int64_t keys[] = {nameRanks[op.name],
                                     static_cast<std::int64_t>(shownId(scene, index)),
                                     op.track,
                                     op.start,
                                     op.duration,
                                     scene.model().iterationOf(index),
                                     static_cast<std::int64_t>(scene.model().scope.statuses[index])};
        const std::int64_t key = keys[static_cast<std::size_t>(*query.sortBy)];
        keyed.emplace_back(query.descending ? ~key : key, index);
    }
    std::size_t compared = 0;
    std::ranges::sort(keyed, [&](const auto& a, const auto& b) {
        if (++compared % 65536 == 0)
            progress.check();
        return a < b;
    });
    std::ranges::transform(keyed, ops.begin(), &std::pair<std::int64_t, OpIndex>::second);
}

bool passes(const RankScene& scene, OpIndex op, OpFilter filter)
{
    switch (filter) {
    case OpFilter::All:
        return true;
    case OpFilter::Operators:
        return isOperator(scene.op(op));
    case OpFilter::DeviceOps:
        return scene.op(op).onDevice();
    case OpFilter::Communication:
        return !scene.model().state.commsOf(op).empty();
    case OpFilter::WithProblems:
        return scene.marks[op] != Mark::None;
    }
    TRACEMEND_UNREACHABLE();
}

/// By name: whether it has a text, which is in lower case.
std::vector<bool> namesWith(const Names& names, std::string_view wanted)
{
    std::vector<bool> named(names.size());
    for (NameId name{0}; name < names.size(); ++name)
        named[name] = contains(lowerCase(names[name]), wanted);
    return named;
}

std::string csvCell(const std::string& text)
{
    std::string cell = !text.empty() && contains("=+-@\t\r", text.substr(0, 1)) ? "\"'" : "\"";
    for (const char c : text)
        cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

} // namespace

std::vector<OpIndex> searchOps(const RankScene& scene, const OpQuery& query, const Progress& progress)
{
    const Trace& trace = scene.trace();
    const std::string wanted = lowerCase(query.text);
    const std::optional<std::uint64_t> id = parseInteger(wanted);
    const std::vector<bool> named = namesWith(trace.names, wanted);

    std::vector<OpIndex> ops;
    const auto consider = [&](OpIndex op) {
        const bool isFound = named[scene.op(op).name] || (id && shownId(scene, op) == *id);
        if (isFound && passes(scene, op, query.filter))
            ops.push_back(op);
    };
    std::ranges::for_each(query.among ? *query.among : trace.byId, consider);
    for (OpIndex op = trace.eventOnlyBegin; op < trace.ops.size() && !query.among; ++op)
        consider(op);
    progress.check();
    if (query.sortBy)
        sortOps(scene, query, ops, progress);
    return ops;
}

std::vector<CallIndex> searchCalls(const RankScene& scene, const OpQuery& query)
{
    if (query.text.empty() || query.among || query.filter != OpFilter::All)
        return {};
    const Trace& trace = scene.trace();
    const std::vector<bool> named = namesWith(trace.names, lowerCase(query.text));
    std::vector<CallIndex> calls;
    for (CallIndex call{0}; call < trace.calls.size(); ++call) {
        if (named[trace.calls[call].name])
            calls.push_back(call);
    }
    std::ranges::stable_sort(calls, {}, [&](CallIndex call) {
        return query.sortBy == OpColumn::Duration ? trace.calls[call].duration : trace.calls[call].start;
    });
    if (query.descending)
        std::ranges::reverse(calls);
    return calls;
}

std::string cellText(const RankScene& scene, CallIndex call, OpColumn column)
{
    const Call& made = scene.trace().calls[call];
    const Index iteration = scene.model().iterations->at(made.start);
    const std::array<std::string, opColumnNames.size()> cells{
        scene.trace().names[made.name],
        made.correlation == noId ? "" : std::to_string(made.correlation),
        scene.roles[made.track].title,
        made.start == noTime ? "" : durationText(made.start - scene.timeline.begin),
        durationText(made.duration),
        iteration == none ? "" : std::to_string(iteration),
        "runtime call"};
    return cells[static_cast<std::size_t>(column)];
}

std::string cellText(const RankScene& scene, OpIndex op, OpColumn column, bool exact)
{
    const Op& subject = scene.op(op);
    const auto time = [exact](Nanos value) { return exact ? microsText(value) : durationText(value); };
    switch (column) {
    case OpColumn::Name:
        return scene.model().state.name(op);
    case OpColumn::Id:
        return shownId(scene, op) == noId ? "" : std::to_string(shownId(scene, op));
    case OpColumn::Track:
        return subject.track == none ? "" : scene.roles[subject.track].title;
    case OpColumn::Start:
        return subject.timed() && scene.timeline.begin != noTime ? time(subject.start - scene.timeline.begin) : "";
    case OpColumn::Duration:
        return subject.timed() || subject.duration > 0 ? time(subject.duration) : "";
    case OpColumn::Iteration:
        return scene.model().iterationOf(op) == none ? "" : std::to_string(scene.model().iterationOf(op));
    case OpColumn::Export:
        break;
    }
    return describe(scene.model().scope.statuses[op]);
}

void writeCsv(const RankScene& scene, std::span<const OpIndex> ops, OutputFile& file, const Progress& progress)
{
    std::string text = "name,id,track,start_us,duration_us,iteration,export\r\n";
    for (const OpIndex op : ops) {
        for (std::size_t at = 0; at < opColumnNames.size(); ++at) {
            const auto column = static_cast<OpColumn>(at);
            const std::string cell = cellText(scene, op, column, true);
            text += column == OpColumn::Name || column == OpColumn::Track || column == OpColumn::Export ? csvCell(cell)
                                                                                                        : cell;
            text += at + 1 < opColumnNames.size() ? "," : "\r\n";
        }
        if (text.size() > 1 << 18) {
            progress.check();
            file.write(text);
            text.clear();
        }
    }
    file.write(text);
}

NameCounts countNames(const Trace& trace)
{
    IndexedVector<NameId, Index> uses(trace.names.size());
    for (OpIndex op{0}; op < trace.ops.size(); ++op)
        ++uses[trace.ops[op].name];
    for (CallIndex call{0}; call < trace.calls.size(); ++call)
        ++uses[trace.calls[call].name];
    NameCounts counts;
    for (NameId name{0}; name < uses.size(); ++name) {
        if (uses[name] > 0)
            counts.emplace_back(lowerCase(trace.names[name]), uses[name]);
    }
    return counts;
}

Index countMatches(const NameCounts& counts, std::string_view text)
{
    const std::string wanted = lowerCase(text);
    Index matches = 0;
    for (const auto& [name, count] : counts)
        matches += contains(name, wanted) ? count : 0;
    return matches;
}

std::vector<OpIndex> opsInArea(const RankScene& scene, std::span<const TrackIndex> tracks, Nanos begin, Nanos end)
{
    const Repaired& state = scene.drawnState();
    std::vector<OpIndex> ops;
    for (const TrackIndex track : tracks) {
        for (const Row& row : scene.timeline.byTrack[track]->ops) {
            for (Index at = row.firstReaching(state, begin), last = row.firstFrom(state, end); at < last; ++at)
                ops.push_back(row.slice(state, at).op);
        }
    }
    return ops;
}

} // namespace tracemend
