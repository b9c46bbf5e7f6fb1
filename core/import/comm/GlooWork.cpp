#include "core/import/comm/GlooWork.h"

#include "core/import/read/HostRecord.h"

#include <deque>
#include <set>

namespace tracemend {
namespace {

/// What tells the operators of one call from those of another.
struct Tensors {
    std::set<std::int64_t> ids;      ///< Only the host trace has them.
    std::set<std::int64_t> elements; ///< The size of each.
    Index inputs = 0;                ///< How many the second argument holds.
};

Tensors tensorsOf(const Trace& trace, OpIndex op)
{
    Tensors found;
    const Json record = trace.recordJson(trace.ops[op]);
    const Json event = record.is_null() ? trace.eventJson(trace.ops[op].event) : Json();
    const Json& values =
        record.is_null() ? member(member(event, "args"), "Input Dims") : hostIo(record, "input", "values");
    for (std::size_t argument = 0; values.is_array() && argument < values.size(); ++argument) {
        for (std::vector<const Json*> pending{&values[argument]}; !pending.empty();) {
            const Json& item = *pending.back();
            pending.pop_back();
            if (!item.is_array() || item.empty())
                continue;
            if (item[0].is_array()) {
                for (const Json& inner : item)
                    pending.push_back(&inner);
                continue;
            }
            std::uint64_t count = 1;
            for (const Json& extent : item)
                count *= static_cast<std::uint64_t>(integerOf(extent).value_or(0));
            if (!record.is_null() && !element(item, 5).is_string())
                continue;
            if (!record.is_null())
                found.ids.insert(integerOf(item[0]).value_or(0));
            found.elements.insert(record.is_null() ? static_cast<std::int64_t>(count) : integerOf(item[3]).value_or(0));
            found.inputs += argument == 1 ? 1 : 0;
        }
    }
    return found;
}

/// `async_op` is the only flag among the arguments of a collective.
bool isSynchronous(const Trace& trace, OpIndex call)
{
    const Json record = trace.recordJson(trace.ops[call]);
    if (!record.is_null())
        return std::ranges::count(hostIo(record, "input", "values"), Json(false)) > 0;
    const Json event = trace.eventJson(trace.ops[call].event);
    return std::ranges::count(member(member(event, "args"), "Concrete Inputs"), Json("False")) > 0;
}

bool share(const std::set<std::int64_t>& a, const std::set<std::int64_t>& b)
{
    return std::ranges::any_of(a, [&](std::int64_t value) { return b.contains(value); });
}

class Assigner {
public:
    Assigner(CommCalls& calls, Trace& trace) : m_calls(calls), m_trace(trace), m_recorded(calls.list.size()) {}

    void run(const Progress& progress)
    {
        Index next = 0;
        for (const OpIndex op : m_calls.glooOps) {
            progress.check();
            for (; next < m_recorded && beganBefore(m_calls.list[next].op, op); ++next)
                expect(next);
            assign(op);
        }
    }

private:
    /// A call that waits for its operators.
    struct Pending {
        Index call = none;
        CommType type = CommType::Unknown; ///< Of those operators.
        Tensors tensors;
        Index left = 1;
    };

    bool beganBefore(OpIndex call, OpIndex worker) const
    {
        const Op& first = m_trace.ops[call];
        const Op& then = m_trace.ops[worker];
        return first.timed() && then.timed() ? first.start <= then.start : first.id <= then.id;
    }

    void expect(Index number)
    {
        const CommCall& call = m_calls.list[number];
        if (call.call == none || !call.communicates() || !call.annotations.empty())
            return;
        m_calls.list[number].blocksCaller = isSynchronous(m_trace, call.call);
        Pending pending{number, call.evidence.type(), tensorsOf(m_trace, call.call)};
        if (pending.type == CommType::ReduceScatter) {
            pending.type = CommType::AllReduce;
            pending.left = std::max<Index>(pending.tensors.inputs, 1);
            m_lastReduceScatter = number;
        }
        constexpr std::size_t mostPending = 1024;
        if (m_pending.size() == mostPending)
            m_pending.pop_front();
        m_pending.push_back(std::move(pending));
    }

    /// The latest call with the operator's own tensor; else the oldest with a tensor of its size, since the workers
    /// take calls first in, first out; else the oldest of its type. A send or a receive begins inside its call.
    std::deque<Pending>::iterator findCall(CommType type, const Tensors& tensors)
    {
        const bool isImmediate = type == CommType::Send || type == CommType::Recv;
        auto best = m_pending.end();
        int bestFit = 0;
        for (auto each = m_pending.begin(); each != m_pending.end(); ++each) {
            const bool asCalled = m_calls.list[each->call].evidence.type() == type;
            if (each->type != type && !asCalled)
                continue;
            const bool own = isImmediate || share(each->tensors.ids, tensors.ids);
            const int fit = own ? 3 : share(each->tensors.elements, tensors.elements) ? 2 : 1;
            if (fit > bestFit || own) {
                best = each;
                bestFit = fit;
            }
        }
        return best;
    }

    void assign(OpIndex op)
    {
        const CommType type = commTypeOf(m_trace.names[m_trace.ops[op].name]);
        Index number = none;
        if (const auto pending = findCall(type, tensorsOf(m_trace, op)); pending != m_pending.end()) {
            number = pending->call;
            if (--pending->left == 0)
                m_pending.erase(pending);
        } else if (type == CommType::AllReduce && !m_trace.hostFile) {
            // An event does not say how many tensors a list of lists holds.
            number = m_lastReduceScatter;
        }
        if (number == none) {
            number = static_cast<Index>(m_calls.list.size());
            m_calls.list.push_back({.op = op});
            m_calls.list.back().evidence.name = m_trace.names[m_trace.ops[op].name];
        }

        CommCall& call = m_calls.list[number];
        call.work.push_back(op);
        if (call.carrier == none || m_trace.ops[op].end() >= m_trace.ops[call.carrier].end())
            call.carrier = op;
        if (call.call != none && !m_trace.traits.statesEdges)
            m_trace.ops.edit(op).parent = call.call;
    }

    CommCalls& m_calls;
    Trace& m_trace;
    std::size_t m_recorded; ///< The calls from here on are those of operators that had none.
    std::deque<Pending> m_pending;
    Index m_lastReduceScatter = none;
};

} // namespace

void assignGlooWork(CommCalls& calls, Trace& trace, const Progress& progress)
{
    Assigner(calls, trace).run(progress);
}

} // namespace tracemend
