#include "core/graph/Steps.h"

#include "core/base/Median.h"
#include "core/base/Text.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {
namespace {

class StepFinder {
public:
    StepFinder(const Repaired& state, const Iterations& iterations)
        : m_state(state), m_iterations(iterations), m_steps(iterations.list.size()), m_work(iterations.list.size()),
          m_firstOps(iterations.list.size())
    {
        for (std::size_t at = 0; at < m_steps.size(); ++at)
            m_steps[at].end = iterations.list[at].end;
    }

    void addDeviceOps(const DeviceSchedule& schedule, const Scope& scope)
    {
        for (const TrackIndex stream : schedule.streams) {
            for (const DeviceSchedule::Slot& slot : schedule.byTrack[stream]) {
                const Index iteration = stepOf(slot.op, scope.deviceIterations[slot.op - schedule.deviceBegin]);
                if (slot.start == maxTime)
                    continue;
                if (iteration == none)
                    m_earlier.emplace_back(slot.launched == noTime ? startOfRecording(slot) : slot.launched, slot.end);
                else if (!m_state.ops[slot.op].dropped)
                    addWork(iteration, slot);
            }
        }
    }

    /// In an ET, earlier work is a backlog node, and an operator's later time is in nodes of its own.
    void addSyntheticNodes()
    {
        for (OpIndex index{0}; index < m_state.trace.deviceBegin; ++index) {
            const Op& op = m_state.ops[index];
            const Index iteration = m_iterations.ofHostOp[index];
            if (op.kind != OpKind::Synthetic || !op.timed())
                continue;
            if (m_state.name(index) == "[backlog]") {
                m_earlier.emplace_back(noTime, op.end());
            } else if (iteration != none && !m_state.trace.tracks[op.track].isStream) {
                const Nanos next = iteration + 1 < m_steps.size() ? m_iterations.list[iteration + 1].begin : maxTime;
                m_steps[iteration].end = std::max(m_steps[iteration].end, std::min(op.end(), next));
            }
        }
    }

    std::vector<Step> finish()
    {
        std::ranges::sort(m_earlier);
        auto earlier = m_earlier.begin();
        const std::optional<TrimState>& trimmed = m_state.trace.trimState;
        Nanos clock = trimmed && trimmed->annotation == m_state.trim.annotation ? trimmed->begin : noTime;
        for (Index at = 0; at < m_steps.size(); ++at) {
            Step& step = m_steps[at];
            measureDevice(m_work[at], step);
            const Nanos start = m_iterations.list[at].begin == noTime ? step.deviceBegin : m_iterations.list[at].begin;
            if (start == noTime)
                continue;
            const bool beginsRecording = clock == noTime || beginsCycle(at);
            if (beginsRecording)
                clock = std::max(clock, start);
            for (; earlier != m_earlier.end() && earlier->first < start; ++earlier)
                clock = std::max(clock, earlier->second);
            if (beginsRecording && wasBehindUnseenWork(m_firstOps[at], start, clock))
                clock = m_firstOps[at]->start;
            step.begin = clock;
            step.end = std::max({step.end, step.deviceEnd, step.begin});
            clock = step.end;
            if (!m_iterations.list[at].read)
                step = {};
        }
        return std::move(m_steps);
    }

private:
    using Interval = std::pair<Nanos, Nanos>;

    /// A step was measured, so an op that is linked by hand stays in the step of its recorded launch.
    Index stepOf(OpIndex op, Index iterationOfLauncher) const
    {
        const CallIndex call = m_state.trace.launch(op).call;
        const bool isRelinked = m_state.ops[op].evidence == Evidence::ByHand && call != none;
        return isRelinked ? m_iterations.at(m_state.trace.calls[call].start) : iterationOfLauncher;
    }

    void addWork(Index iteration, const DeviceSchedule::Slot& slot)
    {
        m_work[iteration].emplace_back(slot.start, slot.end);
        if (!m_firstOps[iteration] || slot.start < m_firstOps[iteration]->start)
            m_firstOps[iteration] = &slot;
    }

    /// Whether the first op of a recording starts so late that the device must have had work which is not recorded.
    static bool wasBehindUnseenWork(const DeviceSchedule::Slot* first, Nanos hostBegin, Nanos knownWorkEnd)
    {
        if (!first || first->launched == noTime || knownWorkEnd > hostBegin)
            return false;
        const Nanos delay = first->start - first->launched;
        return delay > thresholds::unseenBacklog && delay > first->launched - hostBegin;
    }

    /// A stand-in for the launch time of an op with no launch call: before any step of its device trace.
    Nanos startOfRecording(const DeviceSchedule::Slot& slot) const
    {
        if (m_state.ops[slot.op].context)
            return noTime;
        if (m_state.trace.launch(slot.op).cause != UnlinkCause::BeforeRecording)
            return slot.start;
        Index at = m_iterations.at(slot.start);
        if (at == none)
            return noTime;
        while (at > 0 && !beginsCycle(at))
            --at;
        return m_iterations.list[at].begin - 1;
    }

    bool beginsCycle(Index at) const
    {
        const auto fileOf = [this](Index iteration) {
            const OpIndex mark = m_iterations.list[iteration].mark;
            return mark != none && m_state.ops[mark].event ? &m_state.trace.fileOf(m_state.ops[mark].event) : nullptr;
        };
        return m_state.trace.deviceFiles.size() > 1 && fileOf(at) && fileOf(at) != fileOf(at - 1);
    }

    static void measureDevice(std::vector<Interval>& work, Step& step)
    {
        std::ranges::sort(work);
        step.deviceBegin = work.empty() ? noTime : work.front().first;
        for (const auto& [begin, end] : work) {
            step.deviceBusy += std::max<Nanos>(end - std::max(begin, step.deviceEnd), 0);
            step.deviceEnd = std::max(step.deviceEnd, end);
        }
    }

    const Repaired& m_state;
    const Iterations& m_iterations;
    std::vector<Step> m_steps;
    std::vector<std::vector<Interval>> m_work;           ///< By iteration.
    std::vector<const DeviceSchedule::Slot*> m_firstOps; ///< Likewise.
    std::vector<Interval> m_earlier; ///< The launch and the end of the work that is in no iteration.
};

} // namespace

std::vector<Step> findSteps(const Repaired& state, const Iterations& iterations, const DeviceSchedule& schedule,
                            const Scope& scope)
{
    StepFinder finder(state, iterations);
    finder.addDeviceOps(schedule, scope);
    if (state.trace.graph)
        finder.addSyntheticNodes();
    return finder.finish();
}

std::string kindOfStep(std::string_view name)
{
    // All numbers but 0 are alike, since a server's names count the requests of each kind.
    std::string kind;
    for (const char c : name.substr(0, name.find('#'))) {
        const bool isDigit = c >= '0' && c <= '9';
        if (!isDigit || !kind.ends_with('N'))
            kind += isDigit && c != '0' ? 'N' : c;
    }
    // vLLM's are like `execute_context_0(0)_generation_4(4)`.
    if (!kind.starts_with("execute_") || !contains(kind, "_generation_"))
        return kind;
    const bool prefills = contains(kind, "context_N");
    const bool decodes = contains(kind, "generation_N");
    return prefills && decodes ? "prefill and decode" : prefills ? "prefill" : decodes ? "decode" : "idle";
}

StepComparison compareSteps(std::span<const Iteration> iterations, std::span<const Nanos> lengths)
{
    std::map<std::string, std::vector<Index>> byKind;
    for (Index at = 0; at < iterations.size(); ++at) {
        if (!iterations[at].partial && iterations[at].read)
            byKind[kindOfStep(iterations[at].name)].push_back(at);
    }
    StepComparison comparison{std::vector<bool>(iterations.size())};
    std::size_t commonest = 0;
    for (const auto& [kind, members] : byKind) {
        std::vector<Nanos> times;
        std::vector<Nanos> sizes;
        for (const Index at : members) {
            times.push_back(lengths[at]);
            sizes.push_back(iterations[at].hostOps);
        }
        const Nanos usualTime = median(times);
        const Nanos usualSize = median(sizes);
        const auto timeOff = [&](Index at) { return std::abs(lengths[at] - usualTime); };
        const auto sizeIsOff = [&](Index at) { return std::abs(iterations[at].hostOps - usualSize) > usualSize / 10; };
        for (const Index at : members)
            comparison.unusual[at] = members.size() > 2 && (timeOff(at) > usualTime / 2 || sizeIsOff(at));
        if (members.size() > commonest) {
            commonest = members.size();
            comparison.typical =
                std::ranges::min(members, {}, [&](Index at) { return std::pair(sizeIsOff(at), timeOff(at)); });
        }
    }
    return comparison;
}

} // namespace tracemend
