#include "core/graph/Iterations.h"

#include "core/base/Median.h"
#include "core/trace/StepMarks.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// Orders timed and untimed ops alike: an untimed op has the time of the last timed one before it.
using Position = std::pair<Nanos, std::uint64_t>;

struct Mark {
    OpIndex op = none;
    Position position;
    std::string_view name; ///< If it is no op.
};

bool counts(const Op& op)
{
    return op.kind == OpKind::Operator && !op.foreign && !op.shadowed && !op.context;
}

class Splitter {
public:
    Splitter(const Repaired& state, const Progress& progress)
        : m_state(state), m_ops(state.ops), m_trace(state.trace), m_progress(progress)
    {
    }

    Iterations run()
    {
        chooseMarks();
        assign();
        dropUntouched();
        markPartial();
        if (m_trace.excerpt)
            placeInCapture(*m_trace.excerpt);
        for (Index at = 0; at < m_result.list.size(); ++at) {
            if (m_result.list[at].begin != noTime &&
                (m_result.openings.empty() || m_result.openings.back().first <= m_result.list[at].begin))
                m_result.openings.emplace_back(m_result.list[at].begin, at);
        }
        return std::move(m_result);
    }

private:
    bool usesTime(const Op& op) const { return op.timed() && !m_trace.traits.idsInLaunchOrder; }

    template <typename Visit>
    void forEachHostOp(Visit visit) const
    {
        Nanos clock = noTime;
        const std::vector<OpIndex>& byId = m_trace.byId;
        for (std::size_t at = 0; at < byId.size(); ++at) {
            m_progress.check();
            m_ops.prefetch(byId[std::min(at + lookAhead, byId.size() - 1)]);
            const OpIndex index = byId[at];
            const Op& op = m_ops[index];
            clock = usesTime(op) ? std::max(clock, op.start) : clock;
            visit(index, op, Position(usesTime(op) ? op.start : clock, op.id));
        }
    }

    bool findMarks(const StepMark& mark)
    {
        m_closes = mark.closes;
        std::vector<bool> matches(m_trace.names.size());
        for (NameId name{0}; name < m_trace.names.size(); ++name)
            matches[name] = mark.matches(m_trace.names[name]);
        if (std::ranges::count(matches, true) == 0)
            return false;
        OpIndex open = none;
        std::vector<bool> inMark(m_trace.eventOnlyBegin);
        forEachHostOp([&](OpIndex index, const Op& op, Position position) {
            inMark[index] = op.parent != none && inMark[op.parent];
            if (counts(op) && matches[op.name] && !inMark[index]) {
                open = index;
                m_marks.push_back({index, position});
                inMark[index] = true;
            }
            if (m_closes && inMark[index] && !op.foreign)
                m_marks.back().position = {usesTime(m_ops[open]) ? m_ops[open].end() : position.first, op.id + 1};
        });
        for (OpIndex index = m_trace.eventOnlyBegin; index < m_trace.deviceBegin; ++index) {
            const Op& op = m_ops[index];
            if (matches[op.name] && op.timed() && !op.shadowed && (op.parent == none || !inMark[op.parent]))
                m_marks.push_back({index, {m_closes ? op.end() : op.start, 0}});
        }
        std::ranges::stable_sort(m_marks, {}, &Mark::position);
        m_result.annotation = m_marks.empty() ? "" : mark.prefix;
        return !m_marks.empty();
    }

    /// Each iteration that the input states opens with the first operator from its beginning on.
    bool takeStatedMarks()
    {
        auto stated = m_trace.statedIterations.begin();
        if (stated == m_trace.statedIterations.end())
            return false;
        forEachHostOp([&](OpIndex, const Op& op, Position position) {
            for (; stated != m_trace.statedIterations.end() && counts(op) && op.start >= stated->second; ++stated)
                m_marks.push_back({none, position, stated->first});
        });
        if (!m_marks.empty())
            m_result.annotation = m_marks[0].name.substr(0, m_marks[0].name.find_last_not_of("0123456789") + 1);
        return !m_marks.empty();
    }

    void chooseMarks()
    {
        if (const std::optional<Excerpt>& excerpt = m_trace.excerpt) {
            findMarks({excerpt->prefix, excerpt->infix, excerpt->closes});
            return;
        }
        if (const std::string& chosen = m_state.trim.annotation; !chosen.empty()) {
            if (findMarks({chosen}))
                return;
            std::string known;
            const auto annotations = listAnnotations(m_state);
            for (std::size_t at = 0; at < std::min<std::size_t>(annotations.size(), 5); ++at)
                known += fmt::format("{} \"{}\" ({})", at ? "," : "; it has", shortened(annotations[at].prefix),
                                     annotations[at].count);
            throw Failure(
                fmt::format("no annotation of rank {} begins with \"{}\"{}", m_trace.rank, printable(chosen), known));
        }
        if (takeStatedMarks())
            return;
        // The last of them closes, so with none at all the capture is one iteration.
        for (const StepMark& mark : defaultStepMarks) {
            if (findMarks(mark))
                return;
        }
    }

    void assign()
    {
        std::vector<Iteration>& list = m_result.list;
        for (const Mark& mark : m_marks)
            list.push_back({mark.op == none ? std::string(mark.name) : m_state.name(mark.op), mark.op});
        if (m_closes)
            list.push_back(
                {m_marks.empty() ? "whole capture" : "after the last step", none, noTime, noTime, 0, !m_marks.empty()});
        m_result.ofHostOp.assign(m_trace.deviceBegin, none);
        m_unshared.resize(list.size());

        std::size_t passed = 0;
        const auto iterationAt = [&](Position position) {
            const bool stillRight = (passed == 0 || m_marks[passed - 1].position <= position) &&
                                    (passed == m_marks.size() || position < m_marks[passed].position);
            if (!stillRight)
                passed = static_cast<std::size_t>(std::ranges::upper_bound(m_marks, position, {}, &Mark::position) -
                                                  m_marks.begin());
            return static_cast<Index>(m_closes ? passed : passed - 1); // 0 - 1 is `none`
        };
        forEachHostOp([&](OpIndex index, const Op& op, Position position) {
            if (op.isRoot() || op.foreign)
                return;
            // What runs on another thread for an operator belongs to the iteration that asked for it.
            const bool delegated = op.parent != none && m_ops[op.parent].track != op.track &&
                                   counts(m_ops[op.parent]) && !m_ops[op.parent].annotation;
            const Index at = delegated ? m_result.ofHostOp[op.parent] : iterationAt(position);
            m_result.ofHostOp[index] = at;
            if (at == none || !counts(op))
                return;
            Iteration& iteration = list[at];
            ++iteration.hostOps;
            if (op.timed()) {
                iteration.begin = iteration.begin == noTime ? op.start : std::min(iteration.begin, op.start);
                iteration.end = std::max(iteration.end, op.end());
            }
            // Under a placeholder lies the start of a step that was never written, not the rest of this one.
            if (op.outside &&
                (op.parent == none || (!m_ops[op.parent].outside && m_ops[op.parent].kind != OpKind::Placeholder)))
                m_unshared[at] = true;
        });
        for (OpIndex index = m_trace.eventOnlyBegin; index < m_trace.deviceBegin; ++index) {
            const Op& op = m_ops[index];
            const Index at = op.timed() ? iterationAt({op.start, m_closes ? noId : 0}) : none;
            m_result.ofHostOp[index] = at;
            if (at != none && op.outside && !op.annotation)
                m_unshared[at] = true;
        }
    }

    void dropUntouched()
    {
        std::vector<Index> renumbered(m_result.list.size(), none);
        std::vector<Iteration> touched;
        for (std::size_t at = 0; at < renumbered.size(); ++at) {
            if (m_result.list[at].hostOps == 0 && !m_marks.empty())
                continue;
            renumbered[at] = static_cast<Index>(touched.size());
            touched.push_back(m_result.list[at]);
            touched.back().partial = touched.back().partial || (m_unshared[at] && !m_marks.empty());
        }
        if (touched.size() != renumbered.size()) {
            for (Index& at : m_result.ofHostOp)
                at = at == none ? none : renumbered[at];
        }
        m_result.list = std::move(touched);
    }

    /// Gives the iterations of a part their numbers in the whole capture, and adds the others.
    void placeInCapture(const Excerpt& excerpt)
    {
        std::vector<Iteration> all;
        std::unordered_map<std::uint64_t, Index> numberOfId;
        std::unordered_map<std::uint64_t, Index> numberOfEvent;
        for (const Excerpt::Mark& mark : excerpt.marks) {
            numberOfId[mark.id] = numberOfEvent[mark.event] = static_cast<Index>(all.size());
            const Nanos begin = m_closes && !all.empty() ? all.back().end : mark.begin;
            all.push_back({.name = mark.name, .begin = begin, .end = mark.end, .read = false});
        }
        std::vector<Index> renumbered;
        for (Iteration& iteration : m_result.list) {
            // Only what follows the last of the closing marks has none.
            Index number = renumbered.empty() ? 0 : renumbered.back() + 1;
            if (const OpIndex mark = iteration.mark; mark != none)
                number = m_trace.ops[mark].record ? numberOfId[m_trace.ops[mark].id]
                                                  : numberOfEvent[m_trace.ops[mark].event.offset()];
            renumbered.push_back(number);
            iteration.read = number >= excerpt.first && number <= excerpt.last;
            if (number == all.size())
                all.push_back(iteration);
            else if (iteration.read || number + 1 == excerpt.first || number == excerpt.last + 1)
                all[number] = iteration;
            all[number].partial = all[number].partial && iteration.read;
        }
        for (Index& at : m_result.ofHostOp)
            at = at == none ? none : renumbered[at];
        m_result.list = std::move(all);
    }

    /// Kineto writes all operators before any kernel, so a cut file may have a whole iteration without its kernels.
    void markThoseWithoutKernels()
    {
        const auto isCut = [](const TraceFile& file) { return !file.report.truncation.empty(); };
        if (std::ranges::none_of(m_trace.deviceFiles, isCut) || m_result.list.empty())
            return;
        std::vector<Index> kernels(m_result.list.size());
        for (OpIndex op = m_trace.deviceBegin; op < m_trace.ops.size(); ++op) {
            if (const OpIndex launcher = m_trace.ops[op].parent;
                launcher != none && m_result.ofHostOp[launcher] != none)
                ++kernels[m_result.ofHostOp[launcher]];
        }
        const Index most = std::ranges::max(kernels);
        for (std::size_t at = kernels.size(); at-- > 0 && (kernels[at] < most || m_trace.findings.tensorsOnDevice);)
            m_result.list[at].partial = true;
    }

    void markPartial()
    {
        markThoseWithoutKernels();
        std::vector<Iteration>& list = m_result.list;
        std::vector<Index> sizes;
        for (std::size_t at = 0; at < list.size(); ++at) {
            if (at + 1 < list.size() && list[at].end != noTime && list[at + 1].begin > list[at].begin)
                list[at].end = std::min(list[at].end, list[at + 1].begin);
            if (at + 1 < list.size() || list.size() == 1)
                sizes.push_back(list[at].hostOps);
        }
        const Index usualSize = median(sizes);
        if (!list.empty() && !m_marks.empty()) {
            const bool markLost = list.back().mark >= m_trace.eventOnlyBegin || list.back().hostOps < usualSize;
            list.back().partial =
                list.back().partial || list.back().hostOps < usualSize / 2 || (m_trace.truncated() && markLost);
            list.front().partial = list.front().partial || (m_closes && list.front().hostOps < usualSize / 2);
        }
    }

    const Repaired& m_state;
    const OpRows& m_ops;
    const Trace& m_trace;
    const Progress& m_progress;
    std::vector<Mark> m_marks;
    bool m_closes = false;
    std::vector<bool> m_unshared; ///< Only one trace recorded some of the iteration.
    Iterations m_result;
};

} // namespace

Index Iterations::at(Nanos time) const
{
    const auto after = std::ranges::upper_bound(openings, time, {}, &std::pair<Nanos, Index>::first);
    if (after != openings.begin())
        return std::prev(after)->second;
    return annotation.empty() && !list.empty() ? 0 : none;
}

Iterations findIterations(const Repaired& state, const Progress& progress)
{
    return Splitter(state, progress).run();
}

std::vector<AnnotationCount> listAnnotations(const Repaired& state)
{
    std::vector<Index> uses(state.trace.names.size());
    for (OpIndex index{0}; index < state.trace.deviceBegin; ++index) {
        const Op& op = state.ops[index];
        if ((counts(op) || op.kind == OpKind::EventOnly) && (op.annotation || (!op.event && !state.traits(index).aten)))
            ++uses[op.name];
    }
    std::map<std::string, Index> byPrefix;
    for (NameId name{0}; name < uses.size(); ++name) {
        const std::string& text = state.trace.names[name];
        const std::size_t stem = text.find_last_not_of("0123456789");
        if (uses[name] > 0 && stem != std::string::npos)
            byPrefix[text.substr(0, contains("#_ ", text.substr(stem, 1)) ? stem + 1 : text.size())] += uses[name];
    }
    std::vector<AnnotationCount> result;
    for (const auto& [prefix, count] : byPrefix)
        result.push_back({prefix, count});
    std::ranges::stable_sort(result, std::greater(), &AnnotationCount::count);
    return result;
}

} // namespace tracemend
