#include "core/import/comm/Batches.h"

#include <map>
#include <utility>

namespace tracemend {
namespace {

/// Something that a thread did, and that begins, ends or interrupts a batch.
struct Step {
    enum class Kind : std::uint8_t { Call, Kernel, CapturedLaunch, LostLaunch };

    Nanos time = 0;
    Kind kind = Kind::Call;
    Index number = none; ///< Of the call or the kernel.
};

class Batcher {
public:
    Batcher(std::vector<LoneKernel>& kernels, CommCalls& calls, Trace& trace)
        : m_kernels(kernels), m_calls(calls), m_trace(trace), m_ops(trace.ops)
    {
    }

    CapturedLaunches run()
    {
        for (auto& [thread, steps] : listSteps()) {
            std::ranges::stable_sort(steps, {}, [](const Step& step) { return std::pair(step.time, step.kind); });
            m_open.clear();
            m_lastKernel = none;
            for (const Step& step : steps)
                take(step);
        }
        std::erase_if(m_kernels, [](const LoneKernel& kernel) { return kernel.op == none; });
        std::ranges::sort(m_captured);
        return std::move(m_captured);
    }

private:
    std::map<TrackIndex, std::vector<Step>> listSteps()
    {
        std::map<TrackIndex, std::vector<Step>> steps;
        for (Index at = 0; at < m_calls.list.size(); ++at) {
            if (const Op& op = m_ops[m_calls.list[at].op]; op.timed() && !m_calls.list[at].holdsOthers)
                steps[op.track].push_back({op.start, Step::Kind::Call, at});
        }
        for (Index at = 0; at < m_kernels.size(); ++at) {
            const OpIndex launcher = m_ops[m_kernels[at].op].parent;
            const CallIndex call = m_trace.launch(m_kernels[at].op).call;
            if (call != none && !contains(m_trace.names[m_trace.calls[call].name], "Graph"))
                steps[m_trace.calls[call].track].push_back({m_trace.calls[call].start, Step::Kind::Kernel, at});
            else if (call == none && launcher != none && m_ops[launcher].timed())
                steps[m_ops[launcher].track].push_back({m_ops[launcher].start, Step::Kind::Kernel, at});
        }
        for (CallIndex index{0}; index < m_trace.calls.size() && !m_calls.list.empty(); ++index) {
            const Call& call = m_trace.calls[index];
            const bool ofCompute = call.op != none && m_trace.names.traits(m_ops[call.op].name).aten;
            if (!call.hasWork && !ofCompute && m_trace.names.traits(call.name).role == CallRole::KernelLaunch)
                steps[call.track].push_back(
                    {call.start, call.captured ? Step::Kind::CapturedLaunch : Step::Kind::LostLaunch});
        }
        return steps;
    }

    void take(const Step& step)
    {
        switch (step.kind) {
        case Step::Kind::Call:
            return takeCall(step);
        case Step::Kind::Kernel:
            return takeKernel(m_kernels[step.number]);
        case Step::Kind::CapturedLaunch:
            for (const Index call : m_open)
                m_calls.list[call].captured = true;
            if (!m_open.empty())
                m_captured.emplace_back(step.time, m_open);
            return m_open.clear();
        case Step::Kind::LostLaunch:
            return m_open.clear();
        }
    }

    void takeCall(const Step& step)
    {
        const CommCall& call = m_calls.list[step.number];
        // A batch's annotation opens just before or just after its launch, so it neither joins nor ends one at once.
        const bool marksBatch =
            !call.communicates() && (!call.annotations.empty() || call.evidence.name.starts_with("batch"));
        if (marksBatch) {
            m_closed = true;
            return;
        }
        const bool joins = call.awaitsWork() && !call.lostKernel && !call.isOfLibrary;
        const bool changesNothing = call.communicates() && call.evidence.groupSize == 1;
        if (m_closed || (!joins && !changesNothing))
            m_open.clear();
        m_closed = false;
        m_lastKernel = none;
        if (joins)
            m_open.push_back(step.number);
        else if (call.captured && call.communicates())
            m_captured.emplace_back(step.time, std::vector{step.number});
    }

    /// A batch over several groups has a kernel for each, and a large one several in a row.
    void takeKernel(LoneKernel& kernel)
    {
        const auto first =
            std::ranges::find_if(m_open, [&](Index call) { return fits(kernel.type, m_calls.list[call]); });
        if (first != m_open.end()) {
            const std::string group = m_calls.list[*first].evidence.group;
            std::erase_if(m_open, [&](Index number) {
                CommCall& call = m_calls.list[number];
                if (fits(kernel.type, call) && call.evidence.group == group)
                    call.carrier = kernel.op;
                return call.carrier != none;
            });
            m_lastKernel = std::exchange(kernel.op, none);
        } else if (continuesLastKernel(kernel.op)) {
            m_trace.commOmissions.emplace_back(std::exchange(kernel.op, none), CommOmission::PartOfAnother);
        }
    }

    bool continuesLastKernel(OpIndex op) const
    {
        if (m_lastKernel == none || m_ops[op].parent != m_ops[m_lastKernel].parent || m_ops[op].parent == none)
            return false;
        return m_ops[op].track == m_ops[m_lastKernel].track &&
               m_trace.names.traits(m_ops[m_ops[op].parent].name).commAnnotation;
    }

    std::vector<LoneKernel>& m_kernels;
    CommCalls& m_calls;
    Trace& m_trace;
    const OpRows& m_ops;
    std::vector<Index> m_open; ///< The calls of the batch that has no kernel yet.
    bool m_closed = false;     ///< Its annotation has been seen, so a further call begins another.
    OpIndex m_lastKernel = none;
    CapturedLaunches m_captured;
};

} // namespace

CapturedLaunches assignBatches(std::vector<LoneKernel>& kernels, CommCalls& calls, Trace& trace)
{
    return Batcher(kernels, calls, trace).run();
}

} // namespace tracemend
