#include "core/import/comm/CommCalls.h"

#include "core/base/Json.h"
#include "core/base/Parallel.h"

namespace tracemend {
namespace {

/// The capture script puts an annotation with this prefix and the group's name into each `c10d::` operator.
constexpr std::string_view groupMark = "process_group:use ";

class CallFinder {
public:
    explicit CallFinder(const Trace& trace) : m_trace(trace), m_known(trace.names.size()), m_marks(trace.names.size())
    {
        for (NameId name{0}; name < trace.names.size(); ++name) {
            m_known[name] = findOperator(trace.names[name]);
            m_marks[name] = trace.names[name].starts_with(groupMark);
        }
        m_calls.ofHostOp.assign(trace.deviceBegin, none);
    }

    CommCalls run(const Progress& progress)
    {
        for (const OpIndex op : m_trace.byId) {
            progress.check();
            if (!m_trace.ops[op].foreign && !m_trace.ops[op].shadowed)
                add(op);
        }
        parallelFor(m_calls.list.size(), [&](std::size_t at) {
            progress.check();
            readEvidence(m_calls.list[at]);
        });
        for (const CommCall& call : m_calls.list) {
            if (call.around != none && call.evidence.type() != CommType::Unknown)
                m_calls.list[call.around].holdsOthers = true;
        }
        return std::move(m_calls);
    }

private:
    const std::string& name(OpIndex op) const { return m_trace.names[m_trace.ops[op].name]; }

    void add(OpIndex index)
    {
        const Op& op = m_trace.ops[index];
        const NameTraits traits = m_trace.names.traits(op.name);
        if (traits.gloo) {
            m_calls.glooOps.push_back(index);
            return;
        }
        const bool sameThread = op.parent != none && m_trace.ops[op.parent].track == op.track;
        const Index outer = sameThread ? m_calls.ofHostOp[op.parent] : none;
        m_calls.ofHostOp[index] = outer;
        if (m_marks[op.name] && outer != none)
            m_calls.list[outer].group = name(index).substr(groupMark.size());

        const bool ofLibrary = m_known[op.name] && !op.annotation;
        const bool isCall = traits.commCall && commTypeOf(name(index)) != CommType::Unknown;
        if (!ofLibrary && !isCall && !traits.commRecord && !traits.commAnnotation)
            return;
        if (!joins(outer, traits)) {
            m_calls.ofHostOp[index] = static_cast<Index>(m_calls.list.size());
            const bool inLibrary = outer != none && m_calls.list[outer].isOfLibrary;
            m_calls.list.push_back({.op = index, .around = inLibrary ? outer : none, .isOfLibrary = ofLibrary});
        }
        CommCall& call = m_calls.list[m_calls.ofHostOp[index]];
        if (isCall && call.call == none)
            call.call = index;
        else if (traits.commRecord && call.record == none)
            call.record = index;
        else if (traits.commAnnotation)
            call.annotations.push_back(index);
        call.isBarrier |= commTypeOf(name(index)) == CommType::Barrier;
    }

    /// Whether an operator is a further layer of the call around it. Without the host trace, a `wait` record inside a
    /// call cannot be told from one that is.
    bool joins(Index outer, NameTraits traits) const
    {
        if (outer == none || m_calls.list[outer].isOfLibrary)
            return false;
        const CommCall& call = m_calls.list[outer];
        const bool inAnnotationAlone = call.call == none && call.record == none;
        return traits.commAnnotation || !inAnnotationAlone;
    }

    /// Calls `read(name, record, arguments)` for an operator.
    void readOp(OpIndex op, auto read) const
    {
        const Json event = m_trace.eventJson(m_trace.ops[op].event);
        read(name(op), m_trace.recordJson(m_trace.ops[op]), member(event, "args"));
    }

    void readEvidence(CommCall& call) const
    {
        CommEvidence& evidence = call.evidence;
        const auto isSettled = [&] {
            const CommType type = evidence.type();
            const bool needsPeer = type == CommType::Send || type == CommType::Recv;
            return type != CommType::Unknown && evidence.bytes >= 0 && !evidence.group.empty() && !needsPeer;
        };
        if (call.record != none) {
            evidence.readParamRecord(m_trace.recordJson(m_trace.ops[call.record]));
            if (evidence.name != "wait" && (evidence.members.empty() || !isSettled())) {
                const Json event = m_trace.eventJson(m_trace.ops[call.record].event);
                evidence.readEventArguments(member(event, "args"), "record_param_comms");
            }
        }
        if (evidence.group.empty())
            evidence.group = call.group;
        if (call.call != none && !isSettled())
            readOp(call.call, [&](const auto&... parts) { evidence.readCall(parts...); });

        for (const CommCall* each = &call; each && !isSettled();) {
            if (each->isOfLibrary) {
                readOp(each->op, [&](const std::string& opName, const Json& record, const Json& arguments) {
                    const KnownOperator& known = *m_known[m_trace.ops[each->op].name];
                    // A `wait` record inside a library operator stays what it is.
                    if (each == &call || evidence.type() != CommType::Unknown || !call.annotations.empty())
                        evidence.readLibraryOperator(opName, known, record, arguments, m_trace.groups);
                });
            }
            each = each->around == none ? nullptr : &m_calls.list[each->around];
        }
        if (evidence.type() == CommType::Unknown && !call.annotations.empty())
            readOp(call.annotations.front(), [&](const auto&... parts) { evidence.readAnnotation(parts...); });
        if (call.isBarrier)
            evidence.name = "barrier";
    }

    const Trace& m_trace;
    IndexedVector<NameId, const KnownOperator*> m_known;
    IndexedVector<NameId, bool> m_marks;
    CommCalls m_calls;
};

} // namespace

CommCalls findCommCalls(const Trace& trace, const Progress& progress)
{
    return CallFinder(trace).run(progress);
}

} // namespace tracemend
