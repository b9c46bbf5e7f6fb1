#include "core/diagnose/Dump.h"

#include "core/base/Format.h"
#include "core/import/read/HostRecord.h"
#include "core/import/read/LinkedTrace.h"
#include "core/target/KernelCosts.h"

namespace tracemend {
namespace {

/// Microseconds as a number where a double holds them exactly, else as text.
Json micros(Nanos time)
{
    constexpr Nanos exactInDouble = Nanos{1} << 49;
    if (time == noTime)
        return {};
    if (time % microsecond == 0)
        return time / microsecond;
    return std::abs(time) < exactInDouble ? Json(static_cast<double>(time) / microsecond) : Json(microsText(time));
}

Json idOf(std::uint64_t id)
{
    return id == noId ? Json() : Json(id);
}

Json reference(const Model& model, OpIndex op)
{
    if (op == none)
        return {};
    Json json = {{"id", idOf(model.state.ops[op].hostId())}, {"name", model.state.name(op)}};
    if (op >= model.trace->deviceBegin)
        json["correlation"] = idOf(model.trace->launch(op).correlation);
    return json;
}

const Json& either(const Json& preferred, const Json& fallback)
{
    return preferred.is_null() ? fallback : preferred;
}

/// Its duration less that of its children on its thread.
Nanos exclusiveDuration(const Model& model, OpIndex index)
{
    const OpRows& ops = model.state.ops;
    const Op& op = ops[index];
    if (index >= model.trace->eventOnlyBegin || !op.timed() || !model.trace->traits.durationsIncludeChildren)
        return op.duration;
    Nanos own = op.duration;
    const std::vector<OpIndex>& byId = model.trace->byId;
    auto later = std::ranges::lower_bound(byId, op.id, {}, [&](OpIndex other) { return ops[other].id; });
    for (; later != byId.end() && own > 0; ++later) {
        const Op& other = ops[*later];
        if (other.parent == index && other.track == op.track && !other.shadowed)
            own -= other.duration;
        else if (other.track == op.track && other.timed() && other.start > op.end())
            break;
    }
    return std::max<Nanos>(own, 0);
}

Json interThreadDependency(const Model& model, OpIndex op)
{
    const Graph& graph = model.graph;
    for (NodeIndex node = graph.nodeOf[op]; node != none;) {
        NodeIndex gap = none;
        for (const Edge& edge : graph.edgesTo(node)) {
            if (edge.kind == EdgeKind::HandOff && graph.node(edge.from).op != none)
                return idOf(model.state.ops[graph.node(edge.from).op].id);
            if (edge.kind == EdgeKind::ProgramOrder && graph.node(edge.from).role == NodeRole::Gap && edge.from < node)
                gap = edge.from;
        }
        node = gap;
    }
    return {};
}

Json recordPlace(const TraceFile& file, RecordRef place, Json content)
{
    Json json = {
        {"file", file.source->name()}, {"offset", place.offset() - file.base}, {"content", std::move(content)}};
    const auto& damage = file.report.damage;
    const auto found = std::ranges::lower_bound(damage, place.offset() - file.base, {}, &Damage::offset);
    if (found != damage.end() && found->offset == place.offset() - file.base)
        json["recovered_from"] = found->what;
    return json;
}

const char* categoryOf(const Op& op)
{
    if (op.onDevice())
        return "kernel";
    return op.isRoot()                      ? "root"
           : op.kind == OpKind::Placeholder ? "placeholder"
           : op.kind == OpKind::Synthetic   ? "gap"
           : op.annotation                  ? "user_annotation"
                                            : "cpu_op";
}

} // namespace

Json dumpFields(const Model& model, OpIndex op)
{
    const Trace& trace = *model.trace;
    const Op& subject = model.state.ops[op];
    const Json record = trace.recordJson(subject);
    const Json event = trace.eventJson(subject.event);
    const Json& arguments = member(event, "args");
    const Track* track = subject.track == none ? nullptr : &trace.tracks[subject.track];
    const Json launcherRecord =
        subject.onDevice() && subject.parent != none ? trace.recordJson(model.state.ops[subject.parent]) : Json();

    Json json = {
        {"id", idOf(subject.hostId())},
        {"category", either(either(member(event, "cat"), member(record, "cat")), Json(categoryOf(subject)))},
        {"name", model.state.name(op)},
        {"phase", either(member(event, "ph"), member(record, "ph"))},
        {"inclusive_duration", subject.timed() || subject.duration ? micros(subject.duration) : Json()},
        {"exclusive_duration", subject.timed() || subject.duration ? micros(exclusiveDuration(model, op)) : Json()},
        {"timestamp", micros(subject.start)},
        {"external_id", either(member(arguments, "External id"), member(arguments, "external id"))},
        {"event_index", member(arguments, "Ev Idx")},
        {"thread", either(member(event, "tid"), hostField(record, "tid"))},
        {"parent", reference(model, subject.parent)},
        {"inter_thread_dependency", either(member(record, "inter_thread_dep"), interThreadDependency(model, op))},
        {"stream", track && track->isStream ? Json(track->number) : Json()},
        {"rf_id", either(either(hostField(record, "rf_id"), member(arguments, "Record function id")),
                         hostField(launcherRecord, "rf_id"))},
        {"correlation", subject.onDevice() ? idOf(trace.launch(op).correlation) : Json()},
        {"rank", trace.rank},
        {"track", track ? Json(track->label) : Json()},
        {"iteration", model.iterationOf(op) == none ? Json() : Json(model.iterationOf(op))},
        {"link_evidence", describe(subject.evidence)},
        {"time", subject.edited      ? "edited"
                 : subject.estimated ? "estimated"
                 : subject.timed()   ? "measured"
                                     : "none"},
        {"export", describe(model.scope.statuses[op])},
    };
    for (const Comm& comm : model.state.commsOf(op))
        json["communication"].push_back(commJson(comm));
    if (subject.record)
        json["host_record"] = recordPlace(*trace.hostFile, subject.record, record);
    if (subject.event)
        json["device_event"] = recordPlace(trace.fileOf(subject.event), subject.event, event);
    if (const CallIndex call = subject.onDevice() ? trace.launch(op).call : none;
        call != none && trace.calls[call].event)
        json["launch_call"] = recordPlace(trace.fileOf(trace.calls[call].event), trace.calls[call].event,
                                          trace.eventJson(trace.calls[call].event));
    return json;
}

Json dumpOp(const Model& model, OpIndex op, const LinkAdvice& advice, const std::vector<OpDependency>& edges)
{
    constexpr std::size_t mostEdges = 200;
    Json json = dumpFields(model, op);
    if (const auto cost = findCost(model, op)) {
        json["num_ops"] = cost->operations;
        json["tensor_size"] = cost->bytes;
        if (const double seconds = static_cast<double>(model.state.ops[op].duration) / second; seconds > 0) {
            json["flops_per_second"] = static_cast<double>(cost->operations) / seconds;
            json["bytes_per_second"] = static_cast<double>(cost->bytes) / seconds;
        }
    }
    if (!advice.failedLookups.empty()) {
        json["failed_lookups"] = advice.failedLookups;
        json["candidates"] = Json::array();
    }
    for (const Candidate& candidate : advice.candidates) {
        Json& entry = json["candidates"].emplace_back(reference(model, candidate.op));
        entry["score"] = candidate.score;
        entry["evidence"] = candidate.evidence;
    }
    json["edges_in"] = Json::array();
    json["edges_out"] = Json::array();
    for (const OpDependency& edge : edges) {
        Json& list = json[edge.to == op ? "edges_in" : "edges_out"];
        if (list.size() == mostEdges) {
            json["edges_in_all"] = edges.size();
            continue;
        }
        Json& entry = list.emplace_back(reference(model, edge.to == op ? edge.from : edge.to));
        entry["kind"] = describe(edge.kind);
        entry["origin"] = describe(edge.origin);
    }
    return json;
}

} // namespace tracemend
