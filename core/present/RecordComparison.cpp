#include "core/present/RecordComparison.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/Numbers.h"
#include "core/import/read/HostRecord.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

void compareField(RecordComparison& comparison, std::string name, const Json& first, const Json& second)
{
    ComparedField field{std::move(name), printable(textOf(first)), printable(textOf(second))};
    if (field.first.empty() && field.second.empty())
        return;
    if (!field.first.empty() && !field.second.empty())
        field.diagnostics = field.first == field.second ? ComparedField::JobDiagnostics::Agrees
                                                        : ComparedField::JobDiagnostics::Differs;

    const auto one = parseInteger(field.first);
    const auto other = parseInteger(field.second);
    constexpr std::uint64_t near = 1000;
    if (const std::uint64_t apart = one && other ? std::max(*one, *other) - std::min(*one, *other) : 0;
        apart > 0 && apart < near)
        field.remark = fmt::format("off by {}", apart);
    comparison.fields.push_back(std::move(field));
}

/// The two traces write the shapes of lists differently, so only those of tensors are compared.
Json tensorShapes(const Json& shapes)
{
    Json kept;
    for (std::size_t at = 0; shapes.is_array() && at < shapes.size(); ++at) {
        if (element(shapes[at], 0).is_number())
            kept.push_back(shapes[at]);
    }
    return kept;
}

Json unlessNegative(const Json& number)
{
    return integerOf(number).value_or(-1) < 0 ? Json() : number;
}

RecordComparison compareOperator(const Trace& trace, const Op& op)
{
    const Json record = trace.recordJson(op);
    const Json event = trace.eventJson(op.event);
    const Json& fields = member(event, "args");
    RecordComparison comparison{op.record ? "Host record" : "No host record",
                                op.event ? "Device trace's event" : "No event"};
    compareField(comparison, "Name", member(record, "name"), member(event, "name"));
    compareField(comparison, "Record function id", hostField(record, "rf_id"), member(fields, "Record function id"));
    compareField(comparison, "Sequence number", unlessNegative(hostField(record, "seq_id")),
                 unlessNegative(member(fields, "Sequence number")));
    compareField(comparison, "Shapes", tensorShapes(hostIo(record, "input", "shapes")),
                 tensorShapes(member(fields, "Input Dims")));
    compareField(comparison, "Process", op.record && !op.foreign ? Json(trace.findings.hostPid) : Json(),
                 member(event, "pid"));
    compareField(comparison, "Id", member(record, "id"), {});
    compareField(comparison, "Duration", {}, op.event ? Json(durationText(op.duration)) : Json());
    return comparison;
}

RecordComparison compareLaunch(const Trace& trace, OpIndex op)
{
    const CallIndex call = trace.launch(op).call;
    const Json launch = call == none ? Json() : trace.eventJson(trace.calls[call].event);
    const Json event = trace.eventJson(trace.ops[op].event);
    RecordComparison comparison{call == none ? "No launch call" : printable(trace.names[trace.calls[call].name]),
                                "Device op"};
    for (const char* key : {"correlation", "External id"})
        compareField(comparison, key, member(member(launch, "args"), key), member(member(event, "args"), key));
    compareField(comparison, "Name", {}, member(event, "name"));
    return comparison;
}

} // namespace

RecordComparison compareRecords(const Model& model, OpIndex op)
{
    return op >= model.trace->deviceBegin ? compareLaunch(*model.trace, op)
                                          : compareOperator(*model.trace, model.state.ops[op]);
}

} // namespace tracemend
