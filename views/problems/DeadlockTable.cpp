#include "views/problems/DeadlockTable.h"

#include "views/common/Look.h"

#include <QHeaderView>

namespace tracemend {

DeadlockTable::DeadlockTable(Workspace& workspace)
{
    setObjectName("deadlock");
    setEditTriggers(NoEditTriggers);
    setSelectionMode(SingleSelection);
    setToolTip(tr("Each transfer waits for the one in the next row, and the last for the first"));
    horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    hide();

    const auto follow = [this, &workspace] { showLoop(workspace.selection().problem()); };
    connect(&workspace, &Workspace::changed, this, follow);
    connect(&workspace.selection(), &Selection::problemChanged, this, follow);
    connect(this, &QTableWidget::cellClicked, this, [this, &workspace](int row) {
        const auto [rank, op] = m_steps[static_cast<std::size_t>(row)];
        workspace.selectInRank(rank, op);
    });
}

void DeadlockTable::showLoop(const Problem* problem)
{
    setVisible(problem && !problem->acrossRanks.empty());
    if (isHidden())
        return;
    m_steps = problem->acrossRanks;
    QStringList ranks;
    clear();
    setRowCount(static_cast<int>(m_steps.size()));
    for (std::size_t row = 0; row < m_steps.size(); ++row) {
        const QString rank = tr("Rank %1").arg(m_steps[row].first);
        if (!ranks.contains(rank))
            ranks << rank;
        setColumnCount(static_cast<int>(ranks.size()));
        const QString step = look::text(problem->locations[row].note).section("'s ", 1);
        setItem(static_cast<int>(row), static_cast<int>(ranks.indexOf(rank)), new QTableWidgetItem(step));
    }
    setHorizontalHeaderLabels(ranks);
}

} // namespace tracemend
