#pragma once

#include "core/repair/Repair.h"

#include <QUndoStack>

namespace tracemend {

/// The list of repairs, and the steps that led to it. A step that could close a cycle is pending until it has been
/// checked. It reaches the undo stack only once it is accepted, so refusing it loses nothing that could be redone.
class History : public QObject {
    Q_OBJECT
public:
    struct Step {
        Repairs repairs; ///< The whole list after it.
        QString text;
    };
    using Steps = std::vector<Step>;

    /// With the pending steps, so that a quick second edit builds on the first, and autosave has both.
    const Repairs& repairs() const { return hasPending() ? m_pending.back().repairs : m_accepted; }
    /// Sends no signal.
    void clear();
    /// Neither does anything if the step changes nothing. A step that is pushed behind a pending one waits with it.
    void push(Step step);
    void propose(Step step);

    bool hasPending() const { return !m_pending.empty(); }
    /// Sends no signal, since the repairs and what can be undone stay as they are.
    void acceptPending();
    /// Drops the pending steps, and returns them.
    Steps refusePending();

    bool canUndo() const { return hasPending() || m_stack.canUndo(); }
    bool canRedo() const { return !hasPending() && m_stack.canRedo(); }
    QString undoText() const { return hasPending() ? m_pending.back().text : m_stack.undoText(); }
    QString redoText() const { return canRedo() ? m_stack.redoText() : QString(); }
    /// A pending step is dropped, and cannot be redone.
    void undo();
    void redo();

Q_SIGNALS:
    void changed();

private:
    Repairs m_accepted;
    QUndoStack m_stack;
    Steps m_pending;
};

} // namespace tracemend
