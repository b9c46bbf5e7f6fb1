#include "core/import/read/TrimFile.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/Text.h"

#include <fmt/format.h>

#include <fstream>

namespace tracemend {
namespace {

constexpr std::string_view formatLine = R"(["tracemend-trim",1])";

template <typename Value>
Json toCell(const Value& value)
{
    if constexpr (std::is_same_v<Value, RecordRef>) {
        return {value.offset(), value.size()};
    } else if constexpr (requires { value.has_value(); }) {
        return value ? Json(*value) : Json();
    } else if constexpr (requires { value.value(); }) {
        return value == none ? Json() : Json(value.value());
    } else {
        return value;
    }
}

template <typename Value>
void fromCell(const Json& cell, Value& value)
{
    if constexpr (std::is_same_v<Value, RecordRef>) {
        value = RecordRef(cell.at(0), cell.at(1));
    } else if constexpr (requires { value.has_value(); }) {
        value = cell.is_null() ? Value() : Value(cell.get<typename Value::value_type>());
    } else if constexpr (requires { value.value(); }) {
        value = cell.is_null() ? Value(none) : Value(cell.get<Index>());
    } else {
        cell.get_to(value);
    }
}

class LineWriter {
public:
    static constexpr bool reads = false;

    LineWriter(OutputFile& file, const Progress& progress) : m_file(file), m_progress(progress) { add(formatLine); }

    template <typename... Values>
    void row(const Values&... values)
    {
        add(jsonText(Json::array({toCell(values)...})));
    }

    void finish() { m_file.write(m_text + fmt::format("[{}]\n", m_sum.crc64)); }

private:
    void add(std::string_view line)
    {
        m_progress.check();
        m_sum.add(line.data(), line.size());
        (m_text += line) += '\n';
        constexpr std::size_t bufferSize = std::size_t{256} << 10;
        if (m_text.size() > bufferSize)
            m_file.write(std::exchange(m_text, {}));
    }

    OutputFile& m_file;
    const Progress& m_progress;
    std::string m_text;
    Fingerprint m_sum;
};

class LineReader {
public:
    static constexpr bool reads = true;

    LineReader(const Path& path, const Progress& progress) : m_stream(path), m_progress(progress)
    {
        std::getline(m_stream, m_line);
    }

    template <typename... Values>
    void row(Values&... values)
    {
        m_progress.check();
        std::getline(m_stream, m_line);
        const Json cells = parseJson(m_line);
        std::size_t at = 0;
        (fromCell(cells.at(at++), values), ...);
    }

private:
    std::ifstream m_stream;
    const Progress& m_progress;
    std::string m_line;
};

/// Why a file cannot be used. Empty if it is as it was written.
std::string findFault(const Path& path)
{
    std::ifstream stream(path);
    std::string last;
    if (!std::getline(stream, last))
        return "is not there";
    if (last != formatLine)
        return "is of another version";
    Fingerprint sum;
    for (std::string line; std::getline(stream, line); last = line)
        sum.add(last.data(), last.size());
    return last == fmt::format("[{}]", sum.crc64) ? "" : "has been changed";
}

// Each of these functions both writes and reads, so that the two cannot disagree.

/// A count, and then what `exchangeRow` makes of each element.
template <typename Lines, typename Value, typename ExchangeRow>
void exchangeList(Lines& lines, std::vector<Value>& list, ExchangeRow exchangeRow)
{
    std::size_t count = list.size();
    lines.row(count);
    list.resize(count);
    std::ranges::for_each(list, exchangeRow);
}

template <typename Lines, typename Value, typename Key, typename ExchangeRow>
void exchangeList(Lines& lines, Column<Value, Key>& column, ExchangeRow exchangeRow)
{
    Index count = column.size();
    lines.row(count);
    for (Key at{0}; at < count; ++at) {
        if (Lines::reads)
            column.append({});
        exchangeRow(column.edit(at));
    }
}

template <typename Lines, typename List>
void exchangePairs(Lines& lines, List& list)
{
    exchangeList(lines, list, [&](auto& pair) { lines.row(pair.first, pair.second); });
}

template <typename Lines>
void exchangeEdges(Lines& lines, std::vector<Dependency>& edges)
{
    exchangeList(lines, edges, [&](Dependency& edge) {
        lines.row(edge.from, edge.to, edge.kind, edge.origin, edge.control, edge.data);
    });
}

/// A letter for each flag that is set.
std::string flagsOf(const Op& op)
{
    const std::pair<bool, char> flags[] = {{op.annotation, 'a'}, {op.badTime, 'b'},    {op.context, 'c'},
                                           {op.edited, 'd'},     {op.estimated, 'e'},  {op.noArgs, 'g'},
                                           {op.enclosing, 'n'},  {op.dropped, 'o'},    {op.reparented, 'r'},
                                           {op.staged, 's'},     {op.unrecorded, 'u'}, {op.unwound, 'x'}};
    std::string letters;
    for (const auto& [isSet, letter] : flags) {
        if (isSet)
            letters += letter;
    }
    return letters;
}

void setFlags(std::string_view letters, Op& op)
{
    const auto has = [letters](char letter) { return letters.find(letter) != npos; };
    op.annotation = has('a');
    op.badTime = has('b');
    op.context = has('c');
    op.edited = has('d');
    op.estimated = has('e');
    op.noArgs = has('g');
    op.enclosing = has('n');
    op.dropped = has('o');
    op.reparented = has('r');
    op.staged = has('s');
    op.unrecorded = has('u');
    op.unwound = has('x');
}

template <typename Lines>
void exchangeOps(Lines& lines, Trace& trace)
{
    // Names have other numbers in each process.
    std::vector<std::string> names;
    for (NameId name{0}; !Lines::reads && name < trace.names.size(); ++name)
        names.push_back(trace.names[name]);
    std::vector<NameId> ownNames;
    exchangeList(lines, names, [&](std::string& name) {
        lines.row(name);
        ownNames.push_back(trace.names.intern(name));
    });

    exchangeList(lines, trace.tracks, [&](Track& track) {
        lines.row(track.isStream, track.pid, track.tid, track.label, track.number, track.process, track.root);
    });
    lines.row(trace.madeBegin, trace.eventOnlyBegin, trace.deviceBegin, trace.process, trace.baseTime,
              trace.traits.knowsTensors);
    exchangeList(lines, trace.ops, [&](Op& op) {
        std::string flags = flagsOf(op);
        lines.row(op.start, op.duration, op.record, op.event, op.id, op.name, op.parent, op.track, op.kind, op.evidence,
                  flags);
        op.name = ownNames.at(op.name);
        setFlags(flags, op);
    });
    exchangeList(lines, trace.byId, [&](OpIndex& op) { lines.row(op); });
    exchangeList(lines, trace.launches,
                 [&](Launch& launch) { lines.row(launch.correlation, launch.call, launch.cause); });
    exchangeList(lines, trace.calls, [&](Call& call) {
        lines.row(call.start, call.duration, call.event, call.correlation, call.name, call.track, call.op, call.hasWork,
                  call.captured);
        call.name = ownNames.at(call.name);
    });
    exchangeList(lines, trace.syncs,
                 [&](Sync& sync) { lines.row(sync.call, sync.stream, sync.awaitedStream, sync.recordedAt); });
}

template <typename Lines>
void exchangeCommunication(Lines& lines, Trace& trace)
{
    lines.row(trace.worldSize, trace.groups, trace.groupDescriptions);
    exchangeList(lines, trace.comms, [&](Comm& comm) {
        lines.row(comm.op, comm.type, comm.bytes, comm.group, comm.peer, comm.peerInGroup, comm.tag, comm.call,
                  comm.inputSplits, comm.outputSplits, comm.candidateGroups, comm.uneven, comm.blocksCaller,
                  comm.lostItsWork, comm.source, comm.typeFromName, comm.edited);
    });
    exchangePairs(lines, trace.commOmissions);
    exchangePairs(lines, trace.awaited);
    exchangePairs(lines, trace.tensorFlows);
}

template <typename Lines>
void exchangeState(Lines& lines, TrimState& state)
{
    exchangeEdges(lines, state.waits.ofDeviceOps);
    exchangeEdges(lines, state.waits.ofOperators);
    exchangePairs(lines, state.waits.earlierEnds);
    exchangeList(lines, state.waits.ofThreads, [&](std::vector<HostWait>& waits) {
        exchangeList(lines, waits, [&](HostWait& wait) {
            lines.row(wait.thread, wait.begin, wait.end, wait.origin, wait.untilStart);
            exchangeList(lines, wait.awaited, [&](OpIndex& op) { lines.row(op); });
        });
    });

    lines.row(state.hostFactor, state.annotation, state.begin, state.usesDevice, state.droppedOps);
    std::vector<std::pair<OpIndex, DurationOverride>> overridden(state.overridden.begin(), state.overridden.end());
    exchangeList(lines, overridden, [&](auto& entry) {
        auto& [op, change] = entry;
        lines.row(op, change.recorded, change.wasEdited, change.whole, change.factor);
    });
    state.overridden.insert(overridden.begin(), overridden.end());
    exchangeEdges(lines, state.added);
    std::vector removed(state.removed.begin(), state.removed.end());
    exchangePairs(lines, removed);
    state.removed.insert(removed.begin(), removed.end());
    exchangePairs(lines, state.accepted);
}

template <typename Lines>
void exchangeFiles(Lines& lines, std::vector<Fingerprint>& files)
{
    exchangeList(lines, files, [&](Fingerprint& file) { lines.row(file.bytes, file.crc64); });
}

/// Puts Python's frames, which only the traces have, on the tracks and the clock of the new tables.
void moveFrames(Trace& trace, const ByTrack<Track>& tracksBefore, Nanos baseTimeBefore)
{
    Column<Frame> frames;
    for (Index row = 0; row < trace.frames.size(); ++row) {
        Frame frame = trace.frames[row];
        const Track& was = tracksBefore[frame.track];
        const auto same = std::ranges::find_if(trace.tracks, [&](const Track& track) {
            return !track.isStream && track.pid == was.pid && track.tid == was.tid;
        });
        frame.track = TrackIndex(same - trace.tracks.begin());
        frame.start = addTime(frame.start, baseTimeBefore - trace.baseTime);
        if (same != trace.tracks.end())
            frames.append(frame);
    }
    trace.frames = std::move(frames);
}

} // namespace

void writeTrimFile(Trace& trace, const std::vector<Fingerprint>& files, OutputFile& file, const Progress& progress)
{
    LineWriter lines(file, progress);
    std::vector<Fingerprint> written = files;
    exchangeFiles(lines, written);
    exchangeOps(lines, trace);
    exchangeCommunication(lines, trace);
    exchangeState(lines, trace.trimState.value());
    lines.finish();
}

void applyTrimFile(Trace& trace, const Progress& progress)
{
    const TraceFile& first = *trace.files().front();
    const Path name = Path(textOf(member(member(first.report.header(), trimHeaderKey), "tables"))).filename();
    if (name.empty())
        return;
    const Path path = first.source->path().parent_path() / name;
    const auto doWithout = [&](std::string_view why) {
        trace.notes.push_back(fmt::format("Rank {} was trimmed, and its {} {}. So it is linked afresh, and may lack "
                                          "waits, sizes and repairs that the whole capture had.",
                                          trace.rank, printable(name.string()), why));
    };
    if (const std::string fault = findFault(path); !fault.empty())
        return doWithout(fault);

    LineReader lines(path, progress);
    std::vector<Fingerprint> files;
    exchangeFiles(lines, files);
    if (!std::ranges::equal(files, trace.files(), {}, {},
                            [](const TraceFile* each) { return each->report.fingerprint; }))
        return doWithout("is not for exactly these files");

    const ByTrack<Track> tracksBefore = trace.tracks;
    const Nanos baseTimeBefore = trace.baseTime;
    trace.ops = {};
    trace.calls = {};
    trace.duplicates.clear();
    exchangeOps(lines, trace);
    exchangeCommunication(lines, trace);
    exchangeState(lines, trace.trimState.emplace());
    moveFrames(trace, tracksBefore, baseTimeBefore);
    trace.findings.tensorsOnDevice = trace.findings.tensorsOnDevice && !trace.usesDevice();
}

} // namespace tracemend
