#pragma once

#include "core/repair/Repair.h"

#include <QUndoStack>

namespace tracemend {

/// The list of repairs, and the steps that led to it. A step may be on trial until its result is known.
class History : public QObject {
    Q_OBJECT
public:
    struct Step {
        Repairs repairs; ///< The whole list after it.
        QString text;
    };
    using Steps = std::vector<Step>;

    const Repairs& repairs() const { return m_repairs; }
    QUndoStack& undoStack() { return m_stack; }
    /// Sends no signal.
    void clear();
    /// Neither does anything if the step changes nothing.
    void push(Step step);
    void pushOnTrial(Step step);

    bool onTrial() const { return m_trial && m_index > m_trial->index; }
    void endTrial() { m_trial.reset(); }
    /// Removes the steps on trial, and returns them. What could be redone before them can be redone again.
    Steps takeBack();

Q_SIGNALS:
    void changed();

private:
    class Change;
    struct Trial {
        int index = 0; ///< In the stack, before its first step.
        Steps undone;
    };

    Steps undoneSteps() const;

    Repairs m_repairs;
    QUndoStack m_stack;
    int m_index = 0; ///< The stack's own is not yet up to date when changed() is sent.
    std::optional<Trial> m_trial;
};

} // namespace tracemend
