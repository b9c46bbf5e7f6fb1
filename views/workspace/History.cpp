#include "views/workspace/History.h"

#include <utility>

namespace tracemend {

class History::Change : public QUndoCommand {
public:
    Change(History& history, Step step) : QUndoCommand(step.text), m_history(history), m_other(std::move(step.repairs))
    {
    }

    /// Only while it is undone.
    Step step() const { return {m_other, text()}; }

    void redo() override { move(1); }
    void undo() override { move(-1); }

private:
    void move(int direction)
    {
        m_other.swap(m_history.m_repairs);
        m_history.m_index += direction;
        Q_EMIT m_history.changed();
    }

    History& m_history;
    Repairs m_other;
};

void History::clear()
{
    m_stack.clear();
    m_repairs.clear();
    m_index = 0;
    endTrial();
}

void History::push(Step step)
{
    if (step.repairs == m_repairs)
        return;
    if (!onTrial())
        endTrial();
    m_stack.push(new Change(*this, std::move(step)));
}

void History::pushOnTrial(Step step)
{
    if (step.repairs == m_repairs)
        return;
    if (!onTrial())
        m_trial = {m_index, undoneSteps()};
    m_stack.push(new Change(*this, std::move(step)));
}

History::Steps History::undoneSteps() const
{
    Steps steps;
    for (int index = m_index; index < m_stack.count(); ++index)
        steps.push_back(dynamic_cast<const Change&>(*m_stack.command(index)).step());
    return steps;
}

History::Steps History::takeBack()
{
    if (!onTrial())
        return {};
    Trial trial = *std::exchange(m_trial, std::nullopt);
    QSignalBlocker quiet(this);
    const auto count = static_cast<std::size_t>(m_index - trial.index);
    m_stack.setIndex(trial.index);
    Steps taken = undoneSteps();
    taken.resize(count);

    for (Step& step : trial.undone)
        m_stack.push(new Change(*this, std::move(step)));
    // Only a push makes the stack forget what is undone. An obsolete command goes as soon as it is undone itself.
    auto* eraser = new QUndoCommand;
    m_stack.push(eraser);
    eraser->setObsolete(true);
    m_stack.setIndex(trial.index);
    quiet.unblock();
    Q_EMIT changed();
    return taken;
}

} // namespace tracemend
