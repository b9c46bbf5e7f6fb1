#include "core/import/link/Overlap.h"

namespace tracemend {
namespace {

/// What the links into one device trace span.
struct Span {
    std::uint64_t firstId = noId;
    std::uint64_t lastId = 0;
    Nanos begin = maxTime;
    Nanos end = -maxTime;
};

std::vector<Span> spansOfLinks(const OpRows& ops, const Trace& trace)
{
    std::vector<Span> spans(trace.deviceFiles.size());
    for (OpIndex index{0}; index < ops.size(); ++index) {
        const Op& op = ops[index];
        if (!op.event || !op.timed() || op.unrecorded)
            continue;
        Span& span =
            spans[spans.size() == 1 ? 0 : static_cast<std::size_t>(&trace.fileOf(op.event) - trace.deviceFiles.data())];
        span = {std::min(span.firstId, op.id), std::max(span.lastId, op.id), std::min(span.begin, op.start),
                std::max(span.end, op.end())};
    }
    std::erase_if(spans, [](const Span& span) { return span.firstId == noId; });
    std::ranges::sort(spans, {}, &Span::firstId);
    return spans;
}

} // namespace

void markOutsideOverlap(OpRows& ops, const DeviceEvents& device, const HostLinks& links, const Trace& trace)
{
    const std::vector<Span> spans = spansOfLinks(ops, trace);
    const auto isOpen = [&ops](OpIndex op) { return op != none && !ops[op].event && !ops[op].isRoot(); };
    for (OpIndex op{0}; op < ops.size(); ++op) {
        for (OpIndex up = ops[op].event ? ops[op].parent : none; isOpen(up) && !ops[up].enclosing; up = ops[up].parent)
            ops.edit(up).enclosing = true;
    }
    const bool deviceCutShort =
        std::ranges::any_of(trace.deviceFiles, [](const TraceFile& file) { return !file.report.truncation.empty(); });
    std::vector<bool> covered(ops.size()); // by an event that was recorded to its end
    auto span = spans.begin();
    for (const OpIndex index : trace.byId) {
        const Op& op = ops[index];
        covered[index] = op.event ? !deviceCutShort && !device.operators[links.eventOf[index]].unfinished
                                  : op.parent != none && covered[op.parent];
        while (span != spans.end() && span->lastId < op.id)
            ++span;
        const bool inside = covered[index] || (span != spans.end() && span->firstId <= op.id);
        if (op.event || op.foreign || op.isRoot() || op.kind == OpKind::GroupInit)
            continue;
        Op& open = ops.edit(index);
        open.outside = !inside && !op.enclosing;
        // Inside the overlap, a scope with no event is simply unmatched.
        open.enclosing = op.enclosing && !inside;
    }
}

Overlap::Overlap(const OpRows& ops, const DeviceEvents& device, const HostLinks& links, const Trace& trace)
{
    const std::vector<Span> spans = spansOfLinks(ops, trace);
    for (const Span& span : spans)
        m_stretches.emplace_back(span.begin, span.end);
    if (m_stretches.empty())
        return;
    std::ranges::sort(m_stretches);

    // With no operator beyond an edge, the traces start or stop together, and a lone launch there belongs to both.
    bool anyBefore = false;
    bool anyAfter = false;
    for (Index row = 0; row < device.operators.size(); ++row) {
        if (const Event& event = device.operators[row];
            links.opOf[row] == none && event.category == Category::Operator) {
            anyBefore = anyBefore || event.start < m_stretches.front().first;
            anyAfter = anyAfter || event.start >= m_stretches.back().second;
        }
    }
    if (!anyBefore)
        m_stretches.front().first = -maxTime;
    if (!anyAfter)
        m_stretches.back().second = maxTime;
}

bool Overlap::contains(Nanos time) const
{
    const auto after = std::ranges::upper_bound(m_stretches, time, {}, &std::pair<Nanos, Nanos>::first);
    return after != m_stretches.begin() && time < std::prev(after)->second;
}

} // namespace tracemend
