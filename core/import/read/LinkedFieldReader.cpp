#include "core/import/read/LinkedFieldReader.h"

#include "core/base/Numbers.h"

namespace tracemend {
namespace {

using fields::is;

void applyState(std::string_view letters, Op& op)
{
    const auto has = [letters](char letter) { return letters.find(letter) != std::string_view::npos; };
    op.outside = has('o');
    op.enclosing = has('n');
    op.estimated = has('e');
    op.edited = has('d');
    op.badTime = has('b');
    op.unrecorded = has('u');
    op.unwound = has('x');
    op.staged = has('s');
    if (has('p'))
        op.kind = OpKind::Placeholder;
    if (has('v'))
        op.kind = OpKind::EventOnly;
}

} // namespace

std::string stateLetters(const Op& op)
{
    const std::pair<bool, char> flags[] = {{op.outside, 'o'},
                                           {op.enclosing, 'n'},
                                           {op.estimated, 'e'},
                                           {op.edited, 'd'},
                                           {op.badTime, 'b'},
                                           {op.unrecorded, 'u'},
                                           {op.unwound, 'x'},
                                           {op.staged, 's'},
                                           {op.kind == OpKind::Placeholder, 'p'},
                                           {op.kind == OpKind::EventOnly, 'v'}};
    std::string letters;
    for (const auto& [set, letter] : flags) {
        if (set)
            letters += letter;
    }
    return letters;
}

bool LinkedFieldReader::readField(fields::Key key, fields::Value& value)
{
    m_record.byParam = m_record.byParam || is(key, "dur");
    if (is(key, "cat"))
        m_record.onDevice = fields::scalar(value) != "null";
    else if (is(key, "ts"))
        m_record.start = fields::time(value);
    else if (is(key, "inclusive_dur") || is(key, "dur"))
        m_record.duration = fields::time(value);
    else if (is(key, "args") && fields::isObject(value))
        readKernelArguments(value);
    else if (is(key, "stream"))
        m_record.linked.stream = static_cast<std::int64_t>(fields::id(value));
    else if (is(key, "inter_thread_dep"))
        m_record.handOff = fields::id(value);
    else if (is(key, "sync_dep") || is(key, "sync_dep_to"))
        readDependencies(value, EdgeKind::HostWait, is(key, "sync_dep_to"));
    else
        return readOwnField(key, value);
    return true;
}

/// Those that only Tracemend writes.
bool LinkedFieldReader::readOwnField(fields::Key key, fields::Value& value)
{
    if (is(key, "tensors_from")) {
        readDependencies(value, EdgeKind::Tensor, false);
    } else if (is(key, "inferred_dep")) {
        m_record.inferredHandOff = fields::id(value);
    } else if (is(key, "host_id")) {
        m_record.linked.hostId = fields::id(value);
    } else if (is(key, "correlation")) {
        m_record.linked.correlation = fields::id(value);
    } else if (is(key, "lane")) {
        m_record.linked.track = TrackIndex(fields::id(value));
    } else if (is(key, "state")) {
        m_record.state = fields::scalar(value);
    } else if (is(key, "awaits")) {
        m_record.dependencies.push_back({.id = fields::id(value), .awaited = true});
    } else if (is(key, "calls") && fields::isArray(value)) {
        for (fields::Value entry : value.get_array())
            readCall(entry);
    } else if (is(key, "comm")) {
        fields::check(value);
        m_record.hasComm = true;
    } else {
        return false;
    }
    return true;
}

/// PARAM keeps a kernel's event as it was.
void LinkedFieldReader::readKernelArguments(fields::Value& arguments)
{
    fields::forEach(arguments.get_object(), [this](fields::Key key, fields::Value& value) {
        if (is(key, "stream"))
            m_record.linked.stream = static_cast<std::int64_t>(fields::id(value));
        else if (is(key, "correlation"))
            m_record.linked.correlation = fields::id(value);
        else
            fields::check(value);
    });
}

void LinkedFieldReader::readDependencies(fields::Value& list, EdgeKind kind, bool reversed)
{
    if (!fields::isArray(list))
        return fields::check(list);
    for (fields::Value id : list.get_array())
        m_record.dependencies.push_back({.id = fields::id(id), .kind = kind, .reversed = reversed});
}

/// A call is [name, ts, dur, correlation, track], and then [stream, awaited stream, recorded at] if it has a sync.
void LinkedFieldReader::readCall(fields::Value entry)
{
    std::string_view cells[8];
    std::size_t count = 0;
    for (fields::Value cell : entry.get_array())
        cells[std::min(count++, std::size(cells) - 1)] = fields::scalar(cell);
    const auto track = [](std::string_view text) { return TrackIndex(parseInteger(text).value_or(none)); };
    Call call;
    call.name = m_names.intern(cells[0]);
    call.start = parseMicros(cells[1]).value_or(noTime);
    call.duration = std::clamp<Nanos>(parseMicros(cells[2]).value_or(0), 0, maxDuration);
    call.correlation = parseInteger(cells[3]).value_or(noId);
    call.track = track(cells[4]);
    if (call.start <= 0)
        fields::reject();
    if (count == std::size(cells))
        m_record.syncs.push_back({CallIndex(m_record.calls.size()), track(cells[5]), track(cells[6]),
                                  parseMicros(cells[7]).value_or(noTime)});
    m_record.calls.push_back(call);
}

void LinkedFieldReader::endRecord(Op& op)
{
    op.start = m_record.start;
    op.duration = m_record.duration;
    if (m_record.onDevice)
        op.kind = OpKind::Device;
    applyState(m_record.state, op);
    // PARAM gives an operator that it could not time a neighbour's start, and no duration.
    if (m_record.byParam && op.duration == 0 && !op.onDevice())
        op.start = noTime;
    if (m_record.handOff != noId && m_record.handOff != m_record.inferredHandOff)
        m_record.dependencies.push_back({.id = m_record.handOff, .kind = EdgeKind::HandOff});
    if (op.timed() && (op.start <= 0 || op.duration < 0 || op.duration > maxDuration))
        op.badTime = true;
    if (op.start <= 0)
        op.start = noTime;
    if (!op.timed() || op.duration < 0 || op.duration > maxDuration)
        op.duration = 0;
    op.evidence = op.timed() ? Evidence::Stored : Evidence::None;
}

void LinkedFieldReader::commit(HostRecords& out)
{
    for (Record& record : m_kept) {
        const OpIndex row = out.linked.append(record.linked);
        out.linkedByParam |= record.byParam;
        if (record.hasComm)
            out.rowsWithComm.push_back(row);
        for (StatedDependency& dependency : record.dependencies) {
            dependency.row = row;
            out.dependencies.push_back(dependency);
        }
        for (Sync& sync : record.syncs) {
            sync.call = sync.call + out.calls.size();
            out.syncs.push_back(sync);
        }
        for (Call& call : record.calls) {
            call.op = row;
            out.calls.push_back(call);
        }
    }
    m_kept.clear();
}

} // namespace tracemend
