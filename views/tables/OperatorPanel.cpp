#include "views/tables/OperatorPanel.h"

#include "core/base/Format.h"
#include "views/actions/RepairActions.h"
#include "views/common/Look.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QToolButton>
#include <QTreeView>

namespace tracemend {

namespace {

/// The choices of the scope are the filters, and then this one.
constexpr int problemScope = static_cast<int>(OpFilter::WithProblems) + 1;

} // namespace

OperatorPanel::OperatorPanel(Workspace& workspace, RepairActions& repairs)
    : m_workspace(workspace), m_repairs(repairs),
      m_opModel(new PagedModel({opColumnNames.begin(), opColumnNames.end()}, this)),
      m_opView(makeTable(m_opModel, "operators")), m_nameModel(makeTotalsModel(this)),
      m_nameView(makeSortedTable(m_nameModel, "names")), m_scope(new QComboBox),
      m_grouped(new QCheckBox(tr("By name"))), m_byShape(new QCheckBox(tr("and shape"))), m_count(new QLabel),
      m_ranks(new QComboBox)
{
    m_opView->header()->setSectionsClickable(true);
    m_opView->header()->setSortIndicatorShown(true);
    m_opView->header()->setSortIndicator(-1, Qt::AscendingOrder);
    m_nameView->hide();

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addLayout(makeBar());
    for (QTreeView* view : {m_opView, m_nameView}) {
        layout->addWidget(view);
        watch(view);
    }

    connect(m_opView->header(), &QHeaderView::sortIndicatorChanged, this, [this](int column, Qt::SortOrder order) {
        m_query.sortBy = static_cast<OpColumn>(column);
        m_query.descending = order == Qt::DescendingOrder;
        refresh();
    });
    for (PagedModel* model : {m_opModel, m_nameModel})
        connect(&workspace, &Workspace::replaced, model, &PagedModel::clear);
    connect(&workspace.selection(), &Selection::problemChanged, this, &OperatorPanel::refresh);
    connect(&workspace, &Workspace::changed, this, [this] {
        if (const ScenePtr& scene = m_workspace.scene(); scene && !scene->looksLike(m_shown.get()))
            refresh();
        listRanks();
    });
    connect(&m_writer, &Worker::failed, &workspace, &Workspace::reportFailure);
}

QLayout* OperatorPanel::makeBar()
{
    m_scope->setObjectName("opScope");
    m_scope->addItems({tr("All ops"), tr("Operators"), tr("Device ops"), tr("Communication"), tr("With problems"),
                       tr("Of this problem")});
    m_scope->setAccessibleName(tr("Which ops to list"));
    m_grouped->setObjectName("byName");
    m_byShape->setObjectName("byShape");
    m_byShape->setEnabled(false);
    connect(m_grouped, &QCheckBox::toggled, m_byShape, &QWidget::setEnabled);
    connect(m_byShape, &QCheckBox::toggled, this, &OperatorPanel::refresh);
    m_count->setObjectName("matches");
    m_count->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_ranks->setObjectName("matchingRanks");
    m_ranks->setAccessibleName(tr("The ranks with matches"));
    m_ranks->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_ranks->hide();
    connect(m_scope, &QComboBox::currentIndexChanged, this, &OperatorPanel::refresh);
    connect(m_grouped, &QCheckBox::toggled, this, &OperatorPanel::refresh);
    connect(m_ranks, &QComboBox::activated, this, [this] { m_workspace.setRank(m_ranks->currentData().toInt()); });

    auto* more = new QToolButton;
    more->setText(tr("Rule or CSV "));
    more->setPopupMode(QToolButton::InstantPopup);
    more->setMenu(new QMenu(more));
    more->menu()
        ->addAction(tr("Make a Rule: These Communicate…"), this, [this] { m_repairs.makeCommunicationRule(pattern()); })
        ->setObjectName("communicationRule");
    more->menu()->addAction(tr("Make a Rule: Scale Their Time…"), this, [this] { m_repairs.makeScaleRule(pattern()); });
    more->menu()->addAction(tr("Save as CSV…"), this, [this] {
        saveCsv(QFileDialog::getSaveFileName(this, tr("Save as CSV"), "operators.csv", tr("CSV (*.csv)")));
    });

    auto* bar = new QHBoxLayout;
    bar->addWidget(m_scope);
    bar->addWidget(m_grouped);
    bar->addWidget(m_byShape);
    bar->addWidget(m_count, 1);
    bar->addWidget(m_ranks);
    bar->addWidget(more);
    return bar;
}

/// While an op is being picked, moving through the table picks nothing: only a click or Return on a row does.
void OperatorPanel::watch(QTreeView* view)
{
    view->setSelectionMode(QAbstractItemView::ExtendedSelection);
    view->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(view, &QWidget::customContextMenuRequested, this,
            [this, view](QPoint point) { m_repairs.popUp(view->viewport()->mapToGlobal(point)); });
    const auto selectIfPicking = [this](bool picking) {
        return [this, picking] {
            if (m_workspace.selection().pickPrompt().isEmpty() != picking)
                selectRows();
        };
    };
    connect(view->selectionModel(), &QItemSelectionModel::selectionChanged, this, selectIfPicking(false));
    connect(view, &QTreeView::clicked, this, selectIfPicking(true));
    connect(view, &QTreeView::activated, this, selectIfPicking(true));
}

QTreeView* OperatorPanel::shownView() const
{
    return m_grouped->isChecked() ? m_nameView : m_opView;
}

void OperatorPanel::selectRows()
{
    std::vector<int> places;
    for (const QItemSelectionRange& range : shownView()->selectionModel()->selection()) {
        for (int place = range.top(); place <= range.bottom(); ++place)
            places.push_back(place);
    }

    std::vector<OpIndex> ops;
    CallIndex call = none;
    for (const int place : places) {
        if (m_grouped->isChecked()) {
            const NameTotal& total = (*m_totals)[m_nameModel->sourceRow(place)];
            ops.insert(ops.end(), total.ops.begin(), total.ops.end());
            call = total.calls.empty() ? call : total.calls[0];
        } else if (const auto row = static_cast<std::size_t>(place); row < m_rows->size()) {
            ops.push_back((*m_rows)[row]);
        } else {
            call = (*m_calls)[row - m_rows->size()];
        }
    }
    if (!m_grouped->isChecked() && !places.empty() && std::ssize(places) == m_opModel->rowCount({}))
        ops = *m_rows; // also those that have not been scrolled to

    if (!ops.empty())
        m_workspace.selection().select(std::move(ops), true);
    else if (call != none)
        m_workspace.selection().selectCall(call, true);
}

std::string OperatorPanel::pattern() const
{
    const OpIndex selected = m_workspace.selection().current();
    const bool goesBySearch =
        !m_query.text.empty() && m_rows && !m_rows->empty() && !(m_grouped->isChecked() && selected != none);
    if (!goesBySearch)
        return selected == none ? "" : Selector::patternOf(m_workspace.scene()->model().state.name(selected));

    // A search ignores case and a rule does not, so the text is taken as a match spells it.
    const std::string& name = m_shown->model().state.name(m_rows->front());
    const std::size_t at = lowerCase(name).find(lowerCase(m_query.text));
    return at == npos ? Selector::patternOf(name)
                      : '*' + Selector::patternOf(name.substr(at, m_query.text.size())) + '*';
}

void OperatorPanel::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void OperatorPanel::setSearch(const QString& text)
{
    m_query.text = text.toStdString();
    refresh();
    listRanks();
}

void OperatorPanel::showProblemMembers()
{
    m_scope->setCurrentIndex(problemScope);
}

void OperatorPanel::listRanks()
{
    m_ranks->clear();
    for (std::size_t at = 0; !m_query.text.empty() && at < m_workspace.document()->ranks.size(); ++at) {
        const Document::Rank& rank = m_workspace.document()->ranks[at];
        const Index count = rank.names ? countMatches(*rank.names, m_query.text) : 0;
        if (count > 0 || rank.input->rank == m_workspace.rank())
            m_ranks->addItem(tr("Rank %1: %2").arg(rank.input->rank).arg(look::text(grouped(count))), rank.input->rank);
    }
    m_ranks->setCurrentIndex(m_ranks->findData(m_workspace.rank()));
    m_ranks->setVisible(m_ranks->count() > 1);
}

void OperatorPanel::selectNextResult()
{
    PagedModel& model = m_grouped->isChecked() ? *m_nameModel : *m_opModel;
    const auto next = static_cast<std::size_t>(shownView()->currentIndex().row() + 1);
    const bool isPicking = !m_workspace.selection().pickPrompt().isEmpty();
    if (next >= model.total() && m_ranks->count() > 1 && !isPicking) {
        m_startsAtFirst = true;
        m_workspace.setRank(m_ranks->itemData((m_ranks->currentIndex() + 1) % m_ranks->count()).toInt());
    } else if (model.total() > 0) {
        shownView()->setCurrentIndex(model.reach(next % model.total()));
    }
}

void OperatorPanel::refresh()
{
    m_shown = m_workspace.scene();
    m_opView->setVisible(!m_grouped->isChecked());
    m_nameView->setVisible(m_grouped->isChecked());
    if (!m_shown || !isVisible()) {
        m_worker.cancel();
        m_opModel->clear(); // a hidden table must not keep an old graph alive
        m_nameModel->clear();
        return;
    }

    OpQuery query = m_query;
    const Problem* problem = m_workspace.selection().problem();
    if (m_scope->currentIndex() != problemScope)
        query.filter = static_cast<OpFilter>(m_scope->currentIndex());
    else if (problem && problem->rank == m_workspace.rank())
        query.among = OpList(m_workspace.document(), &problem->ops);
    m_worker.start([this, scene = m_shown, query, byName = m_grouped->isChecked(),
                    byShape = m_byShape->isChecked()](Progress& progress) {
        const auto rows = std::make_shared<const std::vector<OpIndex>>(searchOps(*scene, query, progress));
        const auto calls = std::make_shared<const std::vector<CallIndex>>(searchCalls(*scene, query));
        const auto totals = std::make_shared<const std::vector<NameTotal>>(
            byName ? totalsByName(*scene, *rows, *calls, byShape, progress) : std::vector<NameTotal>());
        return [this, scene, rows, calls, totals] {
            m_rows = rows;
            m_calls = calls;
            m_totals = totals;
            m_count->setText(look::text(counted(rows->size() + calls->size(), m_query.text.empty() ? "op" : "match")));
            showOps(scene);
            showTotals(*m_nameModel, scene, totals);
            if (std::exchange(m_startsAtFirst, false) && m_opModel->total() > 0)
                selectNextResult();
        };
    });
}

void OperatorPanel::showOps(const ScenePtr& scene)
{
    m_opModel->setRows(m_rows->size() + m_calls->size(), [scene, rows = m_rows, calls = m_calls](std::size_t row,
                                                                                                 int column, int role) {
        const auto which = static_cast<OpColumn>(column);
        if (role == Qt::TextAlignmentRole && which != OpColumn::Name && which != OpColumn::Track &&
            which != OpColumn::Export)
            return QVariant(Qt::Alignment(Qt::AlignRight | Qt::AlignVCenter).toInt());
        if (row >= rows->size())
            return role == Qt::DisplayRole
                       ? QVariant(TableCell::name(cellText(*scene, (*calls)[row - rows->size()], which)).text)
                       : QVariant();

        const OpIndex op = (*rows)[row];
        if (role == Qt::DecorationRole && column == 0 && scene->marks[op] != Mark::None)
            return QVariant(look::markIcon(scene->marks[op]));
        if (role == Qt::ToolTipRole)
            return QVariant(look::opTip(*scene, op));
        return role == Qt::DisplayRole ? QVariant(TableCell::name(cellText(*scene, op, which)).text) : QVariant();
    });
}

void OperatorPanel::saveCsv(const QString& fileName)
{
    if (fileName.isEmpty() || m_opModel->total() == 0)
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
