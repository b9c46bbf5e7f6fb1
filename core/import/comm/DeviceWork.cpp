#include "core/import/comm/DeviceWork.h"

#include "core/import/comm/Batches.h"
#include "core/import/comm/GraphReplays.h"

#include <map>

namespace tracemend {
namespace {

/// How surely a device op under a call is the one that carries it.
enum class Claim : std::uint8_t {
    None,
    OfInnerOperator, ///< An `aten::` operator inside the call launched it.
    OfCall,          ///< The call launched it itself.
    OfLibrary,       ///< It is a kernel of a communication library, or its event names the collective.
};

class DeviceAssigner {
public:
    DeviceAssigner(CommCalls& calls, const std::vector<OpIndex>& withMetadata, Trace& trace)
        : m_calls(calls), m_withMetadata(withMetadata), m_trace(trace), m_ops(trace.ops), m_known(trace.names.size())
    {
        IndexedVector<NameId, bool> seen(trace.names.size());
        for (OpIndex op = trace.deviceBegin; op < m_ops.size(); ++op) {
            if (const NameId name = m_ops[op].name; !seen[name]) {
                seen[name] = true;
                m_known[name] = findKernel(trace.names[name]);
            }
        }
    }

    std::vector<LoneKernel> run(const Progress& progress)
    {
        noteIdleLaunches();
        sortWork(progress);
        for (CommCall& call : m_calls.list)
            chooseCarrier(call);
        adoptUnlinked();
        assignGraphReplays(m_lone, m_calls, assignBatches(m_lone, m_calls, m_trace), m_trace);
        findSoleKernels();
        return std::move(m_lone);
    }

private:
    const std::string& name(OpIndex op) const { return m_trace.names[m_ops[op].name]; }
    const KnownKernel* known(OpIndex op) const { return m_known[m_ops[op].name]; }
    bool isCopyOrMemset(OpIndex op) const { return name(op).starts_with("Memcpy") || name(op).starts_with("Memset"); }

    bool isOfLibrary(OpIndex op) const
    {
        if (known(op))
            return known(op)->movesData;
        // All that is launched under a record inherits its arguments, PyTorch's own copies too.
        return std::ranges::binary_search(m_withMetadata, op) && !isCopyOrMemset(op) &&
               !contains(name(op), "at::native");
    }

    void noteIdleLaunches()
    {
        for (CallIndex index{0}; index < m_trace.calls.size(); ++index) {
            const Call& launch = m_trace.calls[index];
            if (launch.hasWork || m_trace.names.traits(launch.name).role != CallRole::KernelLaunch)
                continue;
            if (CommCall* call = m_calls.around(launch.op)) {
                call->captured |= launch.captured;
                call->lostKernel |= !launch.captured;
            }
        }
    }

    void sortWork(const Progress& progress)
    {
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size(); ++op) {
            progress.check();
            if (m_ops[op].shadowed)
                continue;
            CommCall* call = m_calls.around(m_ops[op].parent);
            // A record with no arguments in the device trace has them on its kernel.
            const bool mayCommunicate =
                call && !call->holdsOthers && call->record != none && call->evidence.name.empty();
            if (known(op) && !known(op)->movesData)
                m_trace.commOmissions.emplace_back(op, CommOmission::NoData);
            else if (call && call->carrier == none && (call->communicates() || mayCommunicate))
                call->work.push_back(op);
            else if (isOfLibrary(op))
                m_lone.push_back({op, known(op) ? known(op)->type : CommType::Unknown});
        }
    }

    Claim claimOf(OpIndex op, const CommCall& call) const
    {
        if (isOfLibrary(op))
            return Claim::OfLibrary;
        if (call.lostKernel || call.captured || call.evidence.groupSize == 1 || name(op).starts_with("Memset"))
            return Claim::None;
        if (!m_trace.names.traits(m_ops[m_ops[op].parent].name).aten)
            return Claim::OfCall;
        // A call that only joins a batch may copy its input first, and a fused operator multiplies matrices.
        const CommType type = call.evidence.type();
        const bool mayJoinBatch = type == CommType::Send || type == CommType::Recv;
        return mayJoinBatch || (call.isOfLibrary && !isCopyOrMemset(op)) ? Claim::None : Claim::OfInnerOperator;
    }

    /// A collective that runs as several kernels is one collective, and the last of them completes it.
    void chooseCarrier(CommCall& call)
    {
        if (call.carrier != none || call.work.empty())
            return;
        const auto merit = [&](OpIndex op) { return std::tuple(claimOf(op, call), m_ops[op].start, op); };
        const OpIndex best = std::ranges::max(call.work, {}, merit);
        if (claimOf(best, call) == Claim::None)
            return;
        call.carrier = best;
        for (const OpIndex op : call.work) {
            if (op != best && isOfLibrary(op))
                m_trace.commOmissions.emplace_back(op, CommOmission::PartOfAnother);
        }
    }

    /// A kernel whose launch the profiler dropped belongs to the earliest call that has an annotation for its launch,
    /// and neither a launch nor a kernel.
    void adoptUnlinked()
    {
        std::vector<CommCall*> waiting;
        for (CommCall& call : m_calls.list) {
            if (call.awaitsWork() && !call.lostKernel && !call.annotations.empty() && m_ops[call.op].timed())
                waiting.push_back(&call);
        }
        std::ranges::stable_sort(m_lone, {}, [this](const LoneKernel& kernel) { return m_ops[kernel.op].start; });
        auto next = waiting.begin();
        std::erase_if(m_lone, [&](const LoneKernel& kernel) {
            const Op& op = m_ops[kernel.op];
            const bool unlinked =
                op.parent == none && !op.outside && m_trace.launch(kernel.op).cause != UnlinkCause::BeforeRecording;
            if (!unlinked || next == waiting.end() || m_ops[(*next)->op].start > op.start || !fits(kernel.type, **next))
                return false;
            (*next)->carrier = kernel.op;
            Op& linked = m_trace.ops.edit(kernel.op);
            linked.parent = (*next)->annotations.back();
            linked.evidence = Evidence::LaunchOrder;
            m_trace.launches[kernel.op - m_trace.deviceBegin].cause = UnlinkCause::None;
            ++next;
            return true;
        });
    }

    void findSoleKernels()
    {
        std::map<OpIndex, Index> kernelsOf;
        for (const LoneKernel& kernel : m_lone)
            kernelsOf[m_ops[kernel.op].parent] = 0;
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size() && !kernelsOf.empty(); ++op) {
            const auto found = kernelsOf.find(m_ops[op].parent);
            if (found != kernelsOf.end() && !isCopyOrMemset(op) && (!known(op) || known(op)->movesData))
                ++found->second;
        }
        for (LoneKernel& kernel : m_lone)
            kernel.aloneInLauncher = m_ops[kernel.op].parent != none && kernelsOf[m_ops[kernel.op].parent] == 1;
    }

    CommCalls& m_calls;
    const std::vector<OpIndex>& m_withMetadata;
    Trace& m_trace;
    const OpRows& m_ops;
    IndexedVector<NameId, const KnownKernel*> m_known;
    std::vector<LoneKernel> m_lone;
};

} // namespace

bool fits(CommType kernel, const CommCall& call)
{
    const CommType called = call.evidence.type();
    return kernel == CommType::Unknown || kernel == called ||
           (called == CommType::Barrier && kernel == CommType::AllReduce);
}

std::vector<LoneKernel> assignDeviceWork(CommCalls& calls, const std::vector<OpIndex>& withMetadata, Trace& trace,
                                         const Progress& progress)
{
    return DeviceAssigner(calls, withMetadata, trace).run(progress);
}

} // namespace tracemend
