#include "views/workspace/Selection.h"

#include "core/present/Loops.h"

#include <algorithm>
#include <utility>

namespace tracemend {
namespace {

/// The next or the previous place in a list whose ends are joined.
std::size_t stepAround(std::size_t place, int step, std::size_t count)
{
    const std::size_t forwards = step > 0 ? 1 : count - 1;
    return (place + forwards) % count;
}

} // namespace

void Selection::select(std::vector<OpIndex> ops, bool reveal)
{
    if (m_picked) {
        if (ops.size() == 1) {
            const auto picked = m_picked;
            cancelPick();
            picked(ops[0]);
        }
        return;
    }
    m_ops = std::make_shared<const std::vector<OpIndex>>(std::move(ops));
    m_call = none;
    m_candidates.clear();
    Q_EMIT changed(reveal);
}

void Selection::selectCall(CallIndex call, bool reveal)
{
    const OpIndex caller = m_scene->trace().calls[call].op;
    std::vector<OpIndex> ops(caller == none ? 0 : 1, caller);
    if (m_picked)
        return select(ops);
    m_ops = std::make_shared<const std::vector<OpIndex>>(std::move(ops));
    m_call = call;
    m_candidates.clear();
    Q_EMIT changed(false);
    if (const Call& made = m_scene->trace().calls[call]; reveal && made.start != noTime)
        revealTime(made.start - 3 * made.duration - microsecond, made.end() + 3 * made.duration + microsecond);
}

void Selection::setReview(ReviewPtr review)
{
    if (review == m_review)
        return;
    m_review = std::move(review);
    Q_EMIT reviewChanged();
}

void Selection::selectInRank(int rank, std::vector<OpIndex> ops, bool reveal)
{
    if (rank == m_rank) {
        select(std::move(ops), reveal);
        return;
    }
    selectOnceShown(rank, std::move(ops));
    Q_EMIT rankRequested(rank);
}

void Selection::selectOnceShown(int rank, std::vector<OpIndex> ops)
{
    m_whenRankShown = [this, rank, ops = std::move(ops)] {
        if (rank == m_rank)
            select(ops, true);
    };
}

void Selection::chooseIteration(Index iteration)
{
    m_iteration = iteration;
    if (iteration == none)
        return;
    if (current() != none && !m_picked && m_scene->model().iterationOf(current()) != iteration)
        select({});
    Q_EMIT iterationChanged();
}

void Selection::revealTime(Nanos begin, Nanos end)
{
    Q_EMIT timeRequested(begin, end);
}

void Selection::selectProblem(std::size_t index)
{
    if (index >= m_problems.size())
        return;
    cancelPick();
    m_problem = index;
    Q_EMIT problemChanged();
    if (problem()->rank == m_rank) {
        select(opToReveal(*problem()), true);
        return;
    }
    m_whenRankShown = [this] { selectProblem(m_problem); };
    Q_EMIT rankRequested(problem()->rank);
}

/// An op on the shortest loop of the problem's cycle, or else its first op. Empty if it has no op.
std::vector<OpIndex> Selection::opToReveal(const Problem& selected) const
{
    if (!selected.cycles.empty()) {
        const auto& loop = m_scene->model().cycles[selected.cycles[0]].shortestLoop;
        if (!loop.empty())
            return {loop.back().to};
    }
    if (selected.ops.empty())
        return {};
    return {selected.ops[0]};
}

void Selection::stepProblem(int step)
{
    selectProblem(problem() ? stepAround(m_problem, step, m_problems.size()) : 0);
}

void Selection::stepMember(int step)
{
    const bool hasOpsInThisRank = problem() && problem()->rank == m_rank && !problem()->ops.empty();
    if (!hasOpsInThisRank)
        return;
    const std::vector<OpIndex> loops = loopEnds(m_scene->model(), *problem());
    const std::vector<OpIndex>& members = loops.size() > 1 ? loops : problem()->ops;
    const auto place = static_cast<std::size_t>(std::ranges::find(members, current()) - members.begin());
    const bool isOnAMember = place < members.size();
    const std::size_t next = isOnAMember ? stepAround(place, step, members.size()) : 0;
    select({members[next]}, true);
}

void Selection::pick(const QString& prompt, std::function<void(OpIndex)> picked)
{
    m_pickPrompt = prompt;
    m_picked = std::move(picked);
    Q_EMIT pickChanged();
}

void Selection::cancelPick()
{
    pick({}, nullptr);
}

void Selection::setCandidates(std::vector<Candidate> candidates)
{
    m_candidates = std::move(candidates);
    Q_EMIT candidatesChanged();
}

void Selection::setShown(int rank, ScenePtr scene, std::vector<const Problem*> problems)
{
    const Problem* selected = problem();
    m_rank = rank;
    m_scene = std::move(scene);
    m_problems = std::move(problems);
    const bool staysSelected = selected && selected->rank == m_rank;
    m_problem = staysSelected ? findAgain(*selected) : none;
}

/// A repair can change the count in a problem's title, so the cause is the second way to recognise it.
std::size_t Selection::findAgain(const Problem& selected) const
{
    std::size_t withSameCause = none;
    for (std::size_t index = 0; index < m_problems.size(); ++index) {
        const Problem& other = *m_problems[index];
        const bool isAlike = other.kind == selected.kind && other.rank == selected.rank;
        if (!isAlike)
            continue;
        if (other.title == selected.title)
            return index;
        const bool isFirstWithSameCause = withSameCause == none && other.cause == selected.cause;
        if (isFirstWithSameCause)
            withSameCause = index;
    }
    return withSameCause;
}

void Selection::forgetOps()
{
    m_ops = std::make_shared<const std::vector<OpIndex>>();
    m_call = none;
    m_candidates.clear();
    setReview(nullptr);
    cancelPick();
}

void Selection::followTrim(const RankScene& before)
{
    const bool canBeCleared = current() != none && !m_picked;
    if (!canBeCleared)
        return;
    const Model& model = m_scene->model();
    const bool hasNewTrim = !model.state.trim.keepsAll() && model.state.trim != before.model().state.trim;
    if (hasNewTrim && !model.scope.kept(current()))
        select({});
}

void Selection::finishWaitingForRank()
{
    const auto selectNow = std::exchange(m_whenRankShown, nullptr);
    if (selectNow)
        selectNow();
}

} // namespace tracemend
