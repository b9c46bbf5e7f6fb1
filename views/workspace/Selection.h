#pragma once

#include "core/diagnose/Candidates.h"
#include "core/present/OpTable.h"
#include "core/present/RankScene.h"
#include "core/present/Review.h"

#include <QObject>

#include <functional>

namespace tracemend {

/// What the user has selected, which all views share: ops of the current rank, and one problem.
class Selection : public QObject {
    Q_OBJECT
public:
    const OpList& ops() const { return m_ops; }
    /// The first selected op, or `none`.
    OpIndex current() const { return m_ops->empty() ? none : m_ops->front(); }
    /// `reveal` brings the views to it. While an op is being picked, this picks it instead.
    void select(std::vector<OpIndex> ops, bool reveal = false);
    /// Selects a runtime call, together with the operator around it.
    void selectCall(CallIndex call, bool reveal = false);
    /// `none` unless a call is selected.
    CallIndex call() const { return m_call; }
    /// For another rank than the current one, this asks for that rank, and selects the ops once it is shown.
    void selectInRank(int rank, std::vector<OpIndex> ops, bool reveal = false);
    /// The one that was chosen in the strip, or `none`. Choosing one clears a selection that lies in another.
    Index iteration() const { return m_iteration; }
    void chooseIteration(Index iteration);
    /// Brings the timeline to a time range.
    void revealTime(Nanos begin, Nanos end);

    /// Null if none is selected.
    const Problem* problem() const { return m_problem < m_problems.size() ? m_problems[m_problem] : nullptr; }
    std::size_t problemIndex() const { return m_problem; }
    void selectProblem(std::size_t index);
    void selectNoProblem() { m_problem = none; }
    void stepProblem(int step);
    /// Moves through the ops of the selected problem, or through its loops if it has several.
    void stepMember(int step);

    /// Makes the next op that the user selects, in any view, the answer.
    void pick(const QString& prompt, std::function<void(OpIndex)> picked);
    void cancelPick();
    const QString& pickPrompt() const { return m_pickPrompt; }

    /// The ops that the selected op could be linked to or matched with.
    const std::vector<Candidate>& candidates() const { return m_candidates; }
    void setCandidates(std::vector<Candidate> candidates);

    /// The changes that the user is looking over, which the views mark. Null if there are none.
    const ReviewPtr& review() const { return m_review; }
    void setReview(ReviewPtr review);

Q_SIGNALS:
    void reviewChanged();
    void changed(bool reveal);
    void problemChanged();
    void iterationChanged();
    void candidatesChanged();
    void pickChanged();
    void timeRequested(tracemend::Nanos begin, tracemend::Nanos end);
    /// What the user selected lies in another rank.
    void rankRequested(int rank);

private:
    // The workspace tells the selection what is shown.
    friend class Workspace;

    /// Keeps the selected problem if it is among the new ones. The old ones must still be alive.
    void setShown(int rank, ScenePtr scene, std::vector<const Problem*> problems);
    /// For another rank or document. Does not send changed(), since the views start afresh.
    void forgetOps();

    /// Clears the selection if a new trim leaves out the current op, so that the views show what is kept.
    void followTrim(const RankScene& before);
    /// All three are about the selection that waits for the rank that it requested.
    void selectOnceShown(int rank, std::vector<OpIndex> ops);
    void finishWaitingForRank();
    void stopWaitingForRank() { m_whenRankShown = nullptr; }

    std::size_t findAgain(const Problem& selected) const;
    std::vector<OpIndex> opToReveal(const Problem& selected) const;

    int m_rank = 0;
    ScenePtr m_scene;
    std::vector<const Problem*> m_problems;

    OpList m_ops = std::make_shared<const std::vector<OpIndex>>();
    CallIndex m_call = none;
    Index m_iteration = none;
    ReviewPtr m_review;
    std::size_t m_problem = none;
    std::function<void()> m_whenRankShown;
    QString m_pickPrompt;
    std::function<void(OpIndex)> m_picked;
    std::vector<Candidate> m_candidates;
};

} // namespace tracemend
