#include "core/import/read/DeviceReader.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/Limits.h"
#include "core/base/Numbers.h"
#include "core/import/files/RecordStream.h"
#include "core/import/read/OtherEvents.h"

#include <map>

namespace tracemend {
namespace {

using fields::is;
using fields::Key;
using fields::Value;

Category categoryOf(std::string_view name)
{
    constexpr std::pair<std::string_view, Category> known[] = {
        {"cpu_op", Category::Operator},
        {"ac2g", Category::Flow},
        {"cuda_runtime", Category::Call},
        {"kernel", Category::DeviceOp},
        {"python_function", Category::Frame},
        {"user_annotation", Category::Annotation},
        {"gpu_memcpy", Category::DeviceOp},
        {"gpu_memset", Category::DeviceOp},
        {"mtia_ccp_events", Category::DeviceOp},
        {"cuda_sync", Category::Sync},
        {"Operator", Category::Operator},
        {"User", Category::Annotation},
        {"Runtime", Category::Call},
        {"Kernel", Category::DeviceOp},
        {"Memcpy", Category::DeviceOp},
        {"Memset", Category::DeviceOp},
        {"async", Category::Flow},
        {"async_npu", Category::Flow},
        {"async_cpu_to_gpu", Category::Flow},
    };
    for (const auto& [text, category] : known) {
        if (name == text)
            return category;
    }
    return name.ends_with("_runtime") || name.ends_with("_driver") ? Category::Call : Category::Ignored;
}

/// Tracks are told apart by text, and some tools save 12 as 12.0.
std::string_view withoutPoint(std::string_view number)
{
    return number.ends_with(".0") && parseInteger(number) ? number.substr(0, number.size() - 2) : number;
}

bool isNoStream(std::string_view stream)
{
    return stream.empty() || stream == "-1" || stream == "4294967295" || stream == "null";
}

/// The tracks of all of a rank's files, by kind, pid and tid.
class TrackTable {
public:
    explicit TrackTable(ByTrack<Track>& tracks) : m_tracks(tracks) {}

    TrackIndex find(bool isStream, std::string_view pid, std::string_view tid)
    {
        const std::lock_guard lock(m_mutex);
        const auto [found, added] =
            m_known.try_emplace({isStream, std::string(pid), std::string(tid)}, m_tracks.size());
        if (added) {
            Track track;
            track.isStream = isStream;
            track.pid = unescapeJson(pid);
            track.tid = unescapeJson(tid);
            track.label = (isStream ? "stream " : "thread ") + track.tid;
            track.number = isStream ? static_cast<std::int64_t>(parseInteger(tid).value_or(0)) : 0;
            m_tracks.push_back(std::move(track));
        }
        return found->second;
    }

private:
    std::mutex m_mutex;
    ByTrack<Track>& m_tracks;
    std::map<std::tuple<bool, std::string, std::string>, TrackIndex> m_known;
};

class DeviceParser final : public RecordParser {
public:
    DeviceParser(DeviceEvents& out, TrackTable& tracks, Names& names, const TraceFile& file, Progress& progress)
        : m_out(out), m_tracks(tracks), m_names(names), m_progress(progress), m_file(file)
    {
    }

    [[gnu::flatten]] void parse(fields::Object record) override
    {
        m_event = {};
        m_text = {};
        fields::forEach(record, [&](Key key, Value& value) {
            if (is(key, "ph"))
                m_text.phase = fields::scalar(value);
            else if (is(key, "cat"))
                m_text.category = fields::scalar(value);
            else if (is(key, "name"))
                m_text.name = fields::scalar(value);
            else if (is(key, "pid"))
                m_text.pid = withoutPoint(fields::scalar(value));
            else if (is(key, "tid"))
                m_text.tid = withoutPoint(fields::scalar(value));
            else if (is(key, "ts"))
                m_event.start = fields::time(value);
            else if (is(key, "dur"))
                m_event.duration = fields::time(value);
            else if (is(key, "id"))
                m_text.flowId = fields::scalar(value);
            else if (is(key, "args") && fields::isObject(value))
                fields::forEach(value.get_object(), [this](Key name, Value& content) { readArgument(name, content); });
            else
                fields::check(value);
        });
        if (m_text.phase.size() != 1)
            fields::reject();
        m_event.phase = m_text.phase[0];
    }

    void keep(RecordRef place, bool mended) override
    {
        if (!m_file.holds(m_text.pid, m_text.rank))
            return;
        Event& event = m_event;
        event.category = categoryOf(m_text.category);
        event.place = RecordRef(m_file.base + place.offset(), place.size());
        event.mended = mended;
        if (event.category == Category::Flow)
            keepFlow();
        else if (event.category == Category::Sync)
            keepSync();
        else if (event.phase == 'B' || event.phase == 'E' ||
                 (event.phase == 'X' && event.category != Category::Ignored))
            keepSlice();
        else if (m_text.category == "Trace" && event.start > 0 && event.duration >= 0 && event.duration < maxDuration)
            m_captures.emplace_back(event.start, event.end());
        else if (event.phase == 'X' && event.start > 0 && event.duration >= 0 && !holdsNoWork(m_text.category))
            keepOther();
    }

    void commit() override
    {
        for (const Event& event : m_events)
            m_out.add(event);
        m_out.syncs.insert(m_out.syncs.end(), m_syncs.begin(), m_syncs.end());
        for (const auto& [begin, end] : m_captures) {
            m_out.captureBegin = m_out.captureBegin == noTime ? begin : std::min(m_out.captureBegin, begin);
            m_out.captureEnd = std::max(m_out.captureEnd, end);
        }
        for (std::string& step : m_steps)
            m_progress.addIteration(std::move(step));
        m_out.others.insert(m_out.others.end(), m_others.begin(), m_others.end());
        m_others.clear();
        m_steps.clear();
        m_events.clear();
        m_syncs.clear();
        m_captures.clear();
    }

private:
    struct Texts {
        std::string_view phase, category, name, pid, tid, flowId;
        std::string_view recordId, correlation, stream, awaitedStream, recordCorrelation, bytes, rank;
    };

    void readArgument(Key key, Value& value)
    {
        m_event.hasArgs = true;
        const std::string_view text = fields::scalar(value, 2);
        if (is(key, "External id") || is(key, "external id"))
            m_event.externalId = parseInteger(text).value_or(noId);
        else if (is(key, "Record function id"))
            m_text.recordId = text;
        else if (is(key, "correlation"))
            m_text.correlation = text;
        else if (is(key, "Sequence number"))
            m_event.sequence = static_cast<std::int32_t>(parseInteger(text).value_or(noId));
        else if (is(key, "stream"))
            m_text.stream = withoutPoint(text);
        else if (is(key, "Collective name"))
            m_event.hasComm = true;
        else if (is(key, "bytes"))
            m_text.bytes = text;
        else if (is(key, "rank"))
            m_text.rank = withoutPoint(text);
        else if (is(key, "finished"))
            m_event.unfinished = text == "false";
        else if (is(key, "wait_on_stream"))
            m_text.awaitedStream = withoutPoint(text);
        else if (is(key, "wait_on_cuda_event_record_corr_id"))
            m_text.recordCorrelation = text;
    }

    TrackIndex track(bool isStream, std::string_view tid)
    {
        if (tid.starts_with("stream "))
            tid.remove_prefix(7);
        for (const KnownTrack& known : m_recentTracks) {
            if (known.isStream == isStream && known.tid == tid && known.pid == m_text.pid)
                return known.track;
        }
        constexpr std::size_t mostRecent = 16;
        if (m_recentTracks.size() == mostRecent)
            m_recentTracks.clear();
        m_recentTracks.push_back(
            {isStream, std::string(m_text.pid), std::string(tid), m_tracks.find(isStream, m_text.pid, tid)});
        return m_recentTracks.back().track;
    }

    void keepSlice()
    {
        Event& event = m_event;
        const bool isOperator = event.category == Category::Operator || event.category == Category::Annotation;
        event.key = parseInteger(isOperator ? m_text.recordId : m_text.correlation).value_or(noId);
        event.name = m_names.intern(m_text.name);
        constexpr std::uint64_t mostStagedBytes = 65'536;
        event.staged = m_text.name.starts_with("Memcpy HtoD (Pageable") &&
                       parseInteger(m_text.bytes).value_or(noId) <= mostStagedBytes;
        if (isOperator && m_text.name.starts_with("ProfilerStep#") && event.duration >= 0)
            m_steps.push_back(shortened(m_text.name) + ": " + durationText(event.duration));
        // An end event may have no category and no arguments, so halves are paired by pid and tid alone.
        if (event.category == Category::DeviceOp && event.phase == 'X')
            event.track = track(true, isNoStream(m_text.stream) ? m_text.tid : m_text.stream);
        else
            event.track = track(false, m_text.tid);
        m_events.push_back(event);
    }

    /// Kineto writes a flow right behind its event. One that repeats that event's correlation says nothing new.
    void keepFlow()
    {
        m_event.key = parseInteger(m_text.flowId).value_or(noId);
        const bool repeats = !m_events.empty() && m_events.back().key == m_event.key &&
                             m_events.back().start == m_event.start && m_events.back().duration >= 0 &&
                             (m_events.back().category == Category::Call ||
                              (m_events.back().category == Category::DeviceOp && m_event.phase == 'f'));
        if (repeats || m_event.key == noId || (m_event.phase != 's' && m_event.phase != 'f'))
            return;
        m_event.track = track(false, m_text.tid);
        m_events.push_back(m_event);
    }

    void keepOther()
    {
        m_event.name = m_names.intern(m_text.name);
        m_others.push_back(
            {m_event, m_names.intern(m_text.category), m_names.intern(m_text.pid), m_names.intern(m_text.tid)});
    }

    void keepSync()
    {
        if (m_event.phase != 'X')
            keepSlice(); // only so that its other half pairs with nothing else
        if (m_event.phase == 'E')
            return;
        const auto stream = [this](std::string_view text) { return isNoStream(text) ? none : track(true, text); };
        m_syncs.push_back({parseInteger(m_text.correlation).value_or(noId),
                           parseInteger(m_text.recordCorrelation).value_or(noId), stream(m_text.stream),
                           stream(m_text.awaitedStream)});
    }

    struct KnownTrack {
        bool isStream = false;
        std::string pid;
        std::string tid;
        TrackIndex track = none;
    };

    DeviceEvents& m_out;
    TrackTable& m_tracks;
    NameCache m_names;
    Progress& m_progress;
    const TraceFile& m_file;
    Event m_event;
    Texts m_text;
    std::vector<KnownTrack> m_recentTracks;
    std::vector<Event> m_events;
    std::vector<SyncEvent> m_syncs;
    std::vector<OtherEvent> m_others;
    std::vector<std::string> m_steps;
    std::vector<std::pair<Nanos, Nanos>> m_captures;
};

Nanos baseTime(const TraceFile& file)
{
    return std::clamp<Nanos>(integerOf(member(file.report.header(), "baseTimeNanoseconds")).value_or(0), 0, maxTime);
}

/// Moves the events of one file to another base time. The base changes every three months.
void rebase(DeviceEvents& events, std::uint64_t firstOffset, Nanos shift)
{
    const auto move = [&](Event& event) {
        if (event.place.offset() >= firstOffset && event.start > 0)
            event.start = addTime(event.start, shift);
    };
    for (Column<Event>* table : {&events.operators, &events.calls, &events.deviceOps}) {
        for (Index row = 0; row < table->size(); ++row)
            move(table->edit(row));
    }
    std::ranges::for_each(events.flows, move);
    std::ranges::for_each(events.halves, move);
    for (OtherEvent& other : events.others)
        move(other.event);
    events.captureBegin = noTime;
}

} // namespace

DeviceEvents readDeviceEvents(std::vector<TraceFile>& files, Names& names, Progress& progress)
{
    DeviceEvents events;
    TrackTable tracks(events.tracks);
    std::uint64_t base = 0;
    for (TraceFile& file : files) {
        file.base = base;
        file.report = streamRecords(
            *file.source, RecordKind::DeviceEvent,
            [&] { return std::make_unique<DeviceParser>(events, tracks, names, file, progress); }, progress,
            file.part.get());
        if (const Nanos shift = baseTime(file) - baseTime(files.front());
            shift != 0 && file.report.truncation.empty() && files.front().report.truncation.empty())
            rebase(events, base, shift);
        base += file.report.fingerprint.bytes;
        if (base > limits::fileBytes)
            throw Failure("the device traces of one rank hold over 1 TiB, which is the limit");
    }
    events.baseTime = files.empty() ? 0 : baseTime(files.front());
    events.hadHalves = !events.halves.empty();
    pairHalves(events);
    for (Index row = 0; events.hadHalves && row < events.deviceOps.size(); ++row) {
        if (const Track track = events.tracks[events.deviceOps[row].track]; !track.isStream)
            events.deviceOps.edit(row).track = tracks.find(true, track.pid, track.tid);
    }
    sortOtherEvents(events, names,
                    [&](std::string_view pid, std::string_view tid) { return tracks.find(true, pid, tid); });
    checkTimes(events);
    return events;
}

} // namespace tracemend
