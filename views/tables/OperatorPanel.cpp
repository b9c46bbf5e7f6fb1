#include "views/tables/OperatorPanel.h"

#include "views/common/Look.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeView>

namespace tracemend {

OperatorPanel::OperatorPanel(Workspace& workspace)
    : m_workspace(workspace), m_model(new PagedModel({opColumnNames.begin(), opColumnNames.end()}, this)),
      m_view(makeTable(m_model, "operators", 0, false)), m_scope(new QComboBox), m_count(new QLabel)
{
    m_scope->addItems({tr("All ops"), tr("The selected problem's ops")});
    m_scope->setAccessibleName(tr("Which ops to list"));
    const std::pair<OpColumn, const char*> widest[] = {
        {OpColumn::Id, "00000000"},        {OpColumn::Track, "thread 0000000"}, {OpColumn::Start, "000.00 ms"},
        {OpColumn::Duration, "000.00 ms"}, {OpColumn::Iteration, "Iteration"},  {OpColumn::Export, "outside the trim"}};
    for (const auto& [column, text] : widest)
        m_view->setColumnWidth(static_cast<int>(column), fontMetrics().horizontalAdvance(text) + 10);
    m_view->header()->setSectionsClickable(true);
    m_view->header()->setSortIndicatorShown(true);
    m_view->header()->setSortIndicator(-1, Qt::AscendingOrder);
    auto* csv = new QPushButton(tr("Save as CSV…"));
    auto* bar = new QHBoxLayout;
    bar->addWidget(m_scope);
    bar->addWidget(m_count, 1);
    bar->addWidget(csv);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addLayout(bar);
    layout->addWidget(m_view);

    connect(csv, &QPushButton::clicked, this, [this] {
        saveCsv(QFileDialog::getSaveFileName(this, tr("Save as CSV"), "operators.csv", tr("CSV (*.csv)")));
    });
    connect(m_scope, &QComboBox::currentIndexChanged, this, &OperatorPanel::refresh);
    connect(m_view->header(), &QHeaderView::sortIndicatorChanged, this, [this](int column, Qt::SortOrder order) {
        m_query.sortBy = static_cast<OpColumn>(column);
        m_query.descending = order == Qt::DescendingOrder;
        refresh();
    });
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& chosen) {
                if (!chosen.isEmpty())
                    m_workspace.selection().select({(*m_rows)[static_cast<std::size_t>(chosen[0].top())]}, true);
            });
    connect(&workspace, &Workspace::replaced, m_model, &PagedModel::clear);
    connect(&workspace.selection(), &Selection::problemChanged, this, &OperatorPanel::refresh);
    connect(&workspace, &Workspace::changed, this, [this] {
        if (const ScenePtr& scene = m_workspace.scene(); scene && !scene->looksLike(m_shown.get()))
            refresh();
    });
    connect(&m_writer, &Worker::failed, &workspace, &Workspace::reportFailure);
}

void OperatorPanel::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void OperatorPanel::setSearch(const QString& text)
{
    m_query.text = text.toStdString();
    refresh();
}

void OperatorPanel::showProblemMembers()
{
    m_scope->setCurrentIndex(1);
}

void OperatorPanel::selectNextResult()
{
    if (m_model->total() > 0)
        m_view->setCurrentIndex(
            m_model->reach(static_cast<std::size_t>(m_view->currentIndex().row() + 1) % m_model->total()));
}

void OperatorPanel::refresh()
{
    m_shown = m_workspace.scene();
    if (!m_shown || !isVisible()) {
        m_worker.cancel();
        m_model->clear(); // a hidden table must not keep an old graph alive
        return;
    }
    const Problem* problem = m_workspace.selection().problem();
    m_query.among = m_scope->currentIndex() == 1 && problem && problem->rank == m_workspace.rank()
                        ? OpList(m_workspace.document(), &problem->ops)
                        : nullptr;
    m_worker.start([this, scene = m_shown,
                    query = std::exchange(m_query, {m_query.text, nullptr, m_query.sortBy, m_query.descending})](
                       Progress& progress) {
        return [this, scene, rows = std::make_shared<const std::vector<OpIndex>>(searchOps(*scene, query, progress))] {
            m_rows = rows;
            m_count->setText(look::text(counted(rows->size(), m_query.text.empty() ? "op" : "match")));
            m_model->setRows(rows->size(), [scene, rows](std::size_t row, int column, int role) {
                const OpIndex op = (*rows)[row];
                if (role == Qt::DecorationRole && column == 0 && scene->marks[op] != Mark::None)
                    return QVariant(look::markIcon(scene->marks[op]));
                if (role == Qt::ToolTipRole)
                    return QVariant(look::opTip(*scene, op));
                return role == Qt::DisplayRole
                           ? QVariant(look::text(shortened(cellText(*scene, op, static_cast<OpColumn>(column)), 300)))
                           : QVariant();
            });
        };
    });
}

void OperatorPanel::saveCsv(const QString& fileName)
{
    if (fileName.isEmpty() || m_model->total() == 0)
        return;
    m_writer.start(
        [this, scene = m_shown, rows = m_rows, fileName, inputs = m_workspace.document()->inputs](Progress& progress) {
            OutputFile file(look::pathOf(fileName), inputs->paths());
            writeCsv(*scene, *rows, file, progress);
            file.commit();
            return [this, fileName] { m_workspace.notify(tr("Wrote %1.").arg(fileName)); };
        });
}

} // namespace tracemend
