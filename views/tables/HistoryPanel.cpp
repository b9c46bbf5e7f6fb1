#include "views/tables/HistoryPanel.h"

#include "views/common/Look.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QTreeView>

namespace tracemend {

HistoryPanel::HistoryPanel(Workspace& workspace)
    : m_workspace(workspace),
      m_model(new PagedModel({tr("Repair (click to see what it changes, untick to switch it off)"), tr("Rank")}, this)),
      m_view(makeTable(m_model, "history"))
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_view);
    setFocusProxy(m_view);
    m_view->installEventFilter(this);

    // The list is rebuilt by the change, so that must wait until the view is done with the click.
    m_model->setCheckable([this](std::size_t row, bool checked) {
        QMetaObject::invokeMethod(
            this, [this, row, checked] { m_workspace.setEnabled(row, checked); }, Qt::QueuedConnection);
    });
    const auto review = [this](const QModelIndex& index) {
        Q_EMIT reviewRequested(static_cast<std::size_t>(index.row()));
    };
    connect(m_view, &QTreeView::clicked, this, review);
    connect(m_view, &QTreeView::activated, this, review);
    connect(&workspace, &Workspace::historyChanged, this, &HistoryPanel::list);
}

void HistoryPanel::list()
{
    const int current = m_view->currentIndex().row();
    m_model->setRows(m_workspace.repairs().size(),
                     [repairs = m_workspace.repairs()](std::size_t row, int column, int role) {
                         const Repair& repair = repairs[row];
                         if (role == Qt::CheckStateRole && column == 0)
                             return QVariant(static_cast<int>(repair.enabled ? Qt::Checked : Qt::Unchecked));
                         if (role != Qt::DisplayRole)
                             return QVariant();
                         if (column == 0)
                             return QVariant(look::text(printable(repair.label)));
                         return QVariant(repair.forAllRanks() ? tr("all") : QString::number(repair.rank));
                     });
    m_view->setCurrentIndex(m_model->index(current, 0));
}

/// Elsewhere in the window, Delete drops the selected op.
bool HistoryPanel::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const bool isKey = event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress;
    if (!isKey || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Delete)
        return false;
    event->accept();
    if (event->type() == QEvent::KeyPress && m_view->currentIndex().isValid())
        m_workspace.replaceRepair(static_cast<std::size_t>(m_view->currentIndex().row()), {});
    return true;
}

} // namespace tracemend
