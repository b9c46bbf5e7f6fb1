#include "core/present/Spans.h"
#include <functional>
#include <unordered_set>

namespace tracemend {
namespace {

/// By host op: the outermost annotation around it that is no iteration's mark.
ByOp<OpIndex> findOuterAnnotations(const Model& model)
{
    std::unordered_set<OpIndex> marks;
    for (const Iteration& iteration : model.iterations->list)
        marks.insert(iteration.mark);
    ByOp<OpIndex> outer(model.trace->deviceBegin, none);
    for (const OpIndex index : model.trace->byId) {
        const Op& op = model.state.ops[index];
        outer[index] = op.parent < outer.size() ? outer[op.parent] : none;
        if (outer[index] == none && op.annotation && !op.isRoot() && !marks.contains(index) &&
            !model.state.traits(index).commAnnotation)
            outer[index] = index;
    }
    return outer;
}

/// Adds a row with a span for each run of a stream's ops that have one scope, unless none has any.
void addRuns(const Repaired& drawn, const DeviceSchedule::Stream& stream,
             const std::function<OpIndex(OpIndex)>& scopeOf, std::vector<Row>& rows)
{
    Row row(Row::Kind::Spans);
    Slice run{.end = noTime};
    for (const DeviceSchedule::Slot& slot : stream) {
        const Op& op = drawn.ops[slot.op];
        const OpIndex scope = scopeOf(slot.op);
        if (scope == none || !op.timed() || op.badTime)
            continue;
        if (scope != run.op) {
            if (run.op != none)
                row.appendSpan(run);
            run = {std::max(op.start, run.end), run.end, drawn.ops[scope].name, scope};
        }
        run.end = std::max(run.end, op.end());
    }
    if (run.op == none)
        return;
    row.appendSpan(run);
    rows.push_back(std::move(row));
}

void addFreeEvents(const Model& model, ByTrack<std::vector<Row>>& spans)
{
    const Trace& trace = *model.trace;
    std::map<std::uint64_t, OpIndex> holders; // by the offset of the event
    std::vector<RecordRef> taken;
    model.state.ops.forEachDifference(trace.ops, [&](OpIndex op) {
        if (model.state.ops[op].event == trace.ops[op].event)
            return;
        taken.push_back(model.state.ops[op].event);
        if (trace.holdsEvent(op) && trace.ops[op].timed())
            holders[trace.ops[op].event.offset()] = op;
    });
    for (const RecordRef event : taken)
        holders.erase(event.offset());

    std::multimap<Nanos, OpIndex> byStart;
    for (const auto& [offset, holder] : holders)
        byStart.emplace(trace.ops[holder].start, holder);
    for (const auto& [start, holder] : byStart) {
        const Op& event = trace.ops[holder];
        std::vector<Row>& rows = spans[event.track];
        auto free = std::ranges::find_if(
            rows, [&](const Row& row) { return row.slice(model.state, row.size() - 1).end <= event.start; });
        if (free == rows.end())
            free = rows.emplace(rows.end(), Row::Kind::Spans);
        free->appendSpan({start, event.end(), event.name, holder});
    }
}

} // namespace

ByTrack<std::vector<Row>> findSpans(const Model& model, const Repaired& drawn, const ByTrack<TrackRole>& roles)
{
    const ByOp<OpIndex> outer = findOuterAnnotations(model);
    const auto markOfStep = [&](OpIndex op) {
        const Index iteration = model.iterationOf(op);
        return iteration == none ? OpIndex(none) : model.iterations->list[iteration].mark;
    };
    const auto annotationOf = [&](OpIndex op) {
        const OpIndex launcher = model.state.ops[op].parent;
        return launcher < outer.size() ? outer[launcher] : OpIndex(none);
    };

    ByTrack<std::vector<Row>> spans(roles.size());
    for (const TrackIndex stream : model.schedule->streams) {
        addRuns(drawn, model.schedule->byTrack[stream], markOfStep, spans[stream]);
        if (roles[stream].isMain)
            addRuns(drawn, model.schedule->byTrack[stream], annotationOf, spans[stream]);
    }
    addFreeEvents(model, spans);
    return spans;
}

} // namespace tracemend
