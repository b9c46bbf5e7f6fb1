#include "core/diagnose/Diagnosis.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// The host ops to which a repair has given another time or another parent. Empty if there is none.
std::vector<bool> movedOps(const Diagnosis& diagnosis)
{
    std::vector<bool> moved;
    const OpRows& ops = diagnosis.model.recorded().ops;
    ops.forEachDifference(diagnosis.trace.ops, [&](OpIndex index) {
        const Op& op = ops[index];
        const Op& read = diagnosis.trace.ops[index];
        if (index < diagnosis.trace.eventOnlyBegin &&
            std::tie(op.start, op.duration, op.parent) != std::tie(read.start, read.duration, read.parent)) {
            moved.resize(diagnosis.trace.eventOnlyBegin);
            moved[index] = true;
        }
    });
    return moved;
}

/// A thread's operators are exported in the order of its call tree, whatever their times say.
class ConflictFinder {
public:
    ConflictFinder(const Diagnosis& diagnosis, const std::vector<bool>& moved) : m_diagnosis(diagnosis), m_moved(moved)
    {
    }

    std::vector<OpIndex> ops;
    std::string first; ///< In words.

    void walk(const std::vector<CallOrder::Entry>& entries)
    {
        std::vector<OpIndex> path; // the latest op at each depth
        for (const CallOrder::Entry& entry : entries) {
            if (!m_diagnosis.model.scope.kept(entry.op)) {
                path.resize(entry.depth + 1, none);
                continue;
            }
            if (entry.depth < path.size())
                check(entry.op, path[entry.depth], false);
            path.resize(entry.depth + 1, none);
            path.back() = entry.op;
            if (entry.depth > 0)
                check(entry.op, path[entry.depth - 1], true);
        }
    }

private:
    /// `other` is the op's parent, or else the sibling before it.
    void check(OpIndex index, OpIndex other, bool isParent)
    {
        if (other == none || (!m_moved[index] && !m_moved[other]))
            return;
        const Op& op = m_diagnosis.model.recorded().ops[index];
        const Op& against = m_diagnosis.model.recorded().ops[other];
        constexpr Nanos slack = microsecond; // starts and durations are rounded apart
        const bool fits = isParent ? op.start + slack >= against.start && op.end() <= against.end() + slack
                                   : op.start + slack >= against.end();
        if (fits || !op.timed() || !against.timed() || (isParent && op.parent != other))
            return;
        ops.push_back(m_moved[index] ? index : other);
        if (first.empty())
            first = fmt::format(isParent ? fmt::runtime("{} does not lie within its caller, {}")
                                         : fmt::runtime("{} starts before the end of {}, which is called first"),
                                opLabel(m_diagnosis.trace, index), opLabel(m_diagnosis.trace, other));
    }

    const Diagnosis& m_diagnosis;
    const std::vector<bool>& m_moved;
};

void checkConflicts(Diagnosis& diagnosis)
{
    const std::vector<bool> moved = movedOps(diagnosis);
    if (moved.empty() || !diagnosis.trace.traits.durationsIncludeChildren)
        return;
    ConflictFinder finder(diagnosis, moved);
    for (const std::vector<CallOrder::Entry>& entries : diagnosis.model.calls->byTrack)
        finder.walk(entries);
    std::vector<OpIndex>& ops = finder.ops;
    std::ranges::sort(ops);
    ops.erase(std::unique(ops.begin(), ops.end()), ops.end());
    if (ops.empty())
        return;
    Problem& problem = diagnosis.add(
        ProblemKind::ConflictingRepair, ops, countedHave(ops.size(), "repaired operator") + " a time that does not fit",
        finder.first + ". A thread is exported in the order of its calls, each ending before the next, so the export "
                       "does not take the time shown. A repair moves no other operator.");
    diagnosis.suggestAccepting(problem, "set the times around it too, or export it as it is");
}

void checkDurationOverrides(Diagnosis& diagnosis)
{
    const std::vector<OpIndex>& ops = diagnosis.model.unfitOverrides;
    if (ops.empty())
        return;
    Problem& problem = diagnosis.add(
        ProblemKind::ConflictingRepair, ops, countedHave(ops.size(), "repaired operator") + " a time that does not fit",
        fmt::format("{} is shorter than the operators that it calls and its waits, which keep their times.",
                    opLabel(diagnosis.trace, ops[0])));
    diagnosis.suggestAccepting(problem, "scale it with all that is in it, or export it as it is");
}

void checkSkipped(Diagnosis& diagnosis)
{
    const std::vector<std::string>& skipped = diagnosis.model.state.skipped;
    if (skipped.empty())
        return;
    Problem& problem =
        diagnosis.add(ProblemKind::SkippedRepair, {}, counted(skipped.size(), "repair") + " could not be applied",
                      fmt::format("The first is {}.", skipped[0]));
    problem.count = skipped.size();
    diagnosis.suggestAccepting(problem, fmt::format("do without {}", pronoun(skipped.size())));
}

} // namespace

void checkRepairs(Diagnosis& diagnosis)
{
    checkConflicts(diagnosis);
    checkDurationOverrides(diagnosis);
    checkSkipped(diagnosis);
}

} // namespace tracemend
