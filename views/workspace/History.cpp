#include "views/workspace/History.h"

#include <utility>

namespace tracemend {
namespace {

/// Holds the list of repairs from the other side of a step, so both undo and redo are a swap.
class Change : public QUndoCommand {
public:
    Change(Repairs& repairs, History::Step step)
        : QUndoCommand(step.text), m_repairs(repairs), m_other(std::move(step.repairs))
    {
    }

    void redo() override { m_repairs.swap(m_other); }
    void undo() override { m_repairs.swap(m_other); }

private:
    Repairs& m_repairs;
    Repairs m_other;
};

} // namespace

void History::clear()
{
    m_stack.clear();
    m_accepted.clear();
    m_pending.clear();
}

void History::push(Step step)
{
    if (step.repairs == repairs())
        return;
    if (hasPending())
        m_pending.push_back(std::move(step));
    else
        m_stack.push(new Change(m_accepted, std::move(step)));
    Q_EMIT changed();
}

void History::propose(Step step)
{
    if (step.repairs == repairs())
        return;
    m_pending.push_back(std::move(step));
    Q_EMIT changed();
}

void History::acceptPending()
{
    for (Step& step : m_pending)
        m_stack.push(new Change(m_accepted, std::move(step)));
    m_pending.clear();
}

History::Steps History::refusePending()
{
    Steps refused = std::exchange(m_pending, {});
    Q_EMIT changed();
    return refused;
}

void History::undo()
{
    if (!canUndo())
        return;
    if (hasPending())
        m_pending.pop_back();
    else
        m_stack.undo();
    Q_EMIT changed();
}

void History::redo()
{
    if (!canRedo())
        return;
    m_stack.redo();
    Q_EMIT changed();
}

} // namespace tracemend
