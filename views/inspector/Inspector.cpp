#include "views/inspector/Inspector.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/diagnose/Dump.h"
#include "views/actions/RepairActions.h"
#include "views/common/Look.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>
#include <QTreeView>

namespace tracemend {
namespace {

using Rows = std::vector<QStringList>;

void fill(PagedModel& model, const Rows& rows)
{
    model.setRows(rows.size(), [rows](std::size_t row, int column, int role) {
        return role == Qt::DisplayRole   ? QVariant(rows[row][column])
               : role == Qt::ToolTipRole ? QVariant(look::plainTip(rows[row][column]))
                                         : QVariant();
    });
}

} // namespace

Inspector::Inspector(Workspace& workspace, RepairActions& repairs)
    : m_workspace(workspace), m_repairs(repairs), m_title(look::plainLabel({}, true)), m_lookups(look::plainLabel()),
      m_take(new QPushButton), m_pages(new QTabWidget),
      m_candidates(new PagedModel({tr("Candidate"), tr("Score"), tr("Evidence")}, this)),
      m_candidateView(makeTable(m_candidates, "candidates", 2)), m_facts(new FactTree), m_totals(makeTotalsModel(this))
{
    m_title->setObjectName("inspectorTitle");
    m_title->setWordWrap(false);
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* copy = new QPushButton(tr("Copy"));
    copy->setObjectName("copyDump");
    copy->setToolTip(tr("Copy the whole dump"));
    connect(copy, &QPushButton::clicked, this, [this] { QApplication::clipboard()->setText(m_text); });
    auto* repair = new QPushButton(tr("Repair…"));
    connect(repair, &QPushButton::clicked, this,
            [this, repair] { m_repairs.popUp(repair->mapToGlobal(repair->rect().bottomLeft())); });

    QTreeView* totals = makeSortedTable(m_totals, "totals");
    connect(totals, &QTreeView::activated, this, [this](const QModelIndex& index) {
        m_workspace.selection().select({(*m_listed)[m_totals->sourceRow(index.row())].ops[0]}, true);
    });
    connect(
        m_facts, &FactTree::opChosen, this, [this](OpIndex op) { m_workspace.selection().select({op}, true); },
        Qt::QueuedConnection);
    m_pages->setDocumentMode(true);
    m_pages->addTab(makeAdvicePage(), tr("Why not linked"));
    m_pages->addTab(m_facts, tr("Details"));
    m_pages->addTab(totals, tr("Totals by name"));

    auto* bar = new QHBoxLayout;
    bar->addWidget(m_title, 1);
    bar->addWidget(repair);
    bar->addWidget(copy);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 0, 6, 4);
    layout->setSpacing(2);
    layout->addLayout(bar);
    layout->addWidget(m_pages);
    connect(&workspace.selection(), &Selection::changed, this, &Inspector::refresh);
    connect(&workspace, &Workspace::changed, this, [this] {
        // How long a transfer waited is known only once the ranks have been replayed.
        const ScenePtr& scene = m_workspace.scene();
        if (scene && (!scene->looksLike(m_shown.get()) ||
                      !scene->model().state.commsOf(m_workspace.selection().current()).empty()))
            refresh();
    });
    connect(&m_worker, &Worker::failed, m_title, &QLabel::setText);
    refresh();
}

QWidget* Inspector::makeAdvicePage()
{
    m_take->setObjectName("takeCandidate");
    m_lookups->setObjectName("lookups");
    m_lookups->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_candidateView->header()->hide();
    auto* pick = new QPushButton(tr("Pick Another…"));
    pick->setObjectName("pickOther");
    connect(pick, &QPushButton::clicked, this, [this] {
        const OpIndex op = m_workspace.selection().current();
        if (op != none && m_workspace.scene()->op(op).onDevice())
            m_repairs.pickLauncher();
        else
            m_repairs.pickEvent();
    });
    connect(m_take, &QPushButton::clicked, this, &Inspector::takeCandidate);
    connect(m_candidateView, &QTreeView::activated, this, &Inspector::takeCandidate);
    connect(m_candidateView->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) { m_take->setText(tr("Link to Candidate %1").arg(index.row() + 1)); });
    auto* buttons = new QVBoxLayout;
    buttons->addWidget(m_take);
    buttons->addWidget(pick);
    auto* top = new QHBoxLayout;
    top->addWidget(m_lookups, 1);
    top->addLayout(buttons);
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->addLayout(top);
    layout->addWidget(m_candidateView, 1);
    return page;
}

void Inspector::showPages(std::initializer_list<Page> pages)
{
    for (int page = 0; page < m_pages->count(); ++page)
        m_pages->setTabVisible(page, std::ranges::count(pages, page) > 0);
    m_pages->setCurrentIndex(*pages.begin());
    m_pages->tabBar()->setVisible(pages.size() > 1);
}

void Inspector::setTitle(const QString& title)
{
    m_title->setText(fontMetrics().elidedText(title, Qt::ElideMiddle, std::max(m_title->width(), 400) * 6 / 7));
}

void Inspector::refresh()
{
    m_shown = m_workspace.scene();
    m_take->setEnabled(false);
    const OpList& selection = m_workspace.selection().ops();
    const CallIndex call = m_workspace.selection().call();
    if (selection->empty() && call == none) {
        m_worker.cancel();
        setTitle(tr("Nothing is selected"));
        m_text.clear();
        m_facts->setFacts({});
        showPages({Details});
        return;
    }

    m_worker.start([this, document = m_workspace.document(), scene = m_shown, selection,
                    call](Progress& progress) -> Worker::Finish {
        if (call != none)
            return [this, scene, call, facts = describeCall(*scene, call)] { showCall(scene, call, facts); };
        if (selection->size() > 1)
            return [this, scene, selection,
                    totals = std::make_shared<const std::vector<NameTotal>>(totalsByName(
                        *scene, *selection, {}, false, progress))] { showMany(scene, selection->size(), totals); };
        const OpIndex op = selection->front();
        const LinkAdvice advice = adviseOn(scene->model(), op);
        const std::vector<OpDependency> edges = edgesAround(scene->untrimmed->graph, op);
        const Json dump = dumpOp(scene->model(), op, advice, edges);
        return [this, scene, op, advice, dump, facts = describeOp(*scene, *document, op, dump, edges)] {
            showOp(scene, op, dump, advice, facts);
        };
    });
}

void Inspector::showCall(const ScenePtr& scene, CallIndex call, const Facts& facts)
{
    const Trace& trace = scene->trace();
    m_text = look::text(jsonText(trace.eventJson(trace.calls[call].event), 2));
    setTitle(look::text(shortened(trace.names[trace.calls[call].name])));
    m_facts->setFacts(facts);
    showPages({Details});
}

void Inspector::showOp(const ScenePtr& scene, OpIndex op, const Json& dump, const LinkAdvice& advice,
                       const Facts& facts)
{
    const auto label = [&](OpIndex other) { return look::text(opLabel(scene->trace(), other)); };
    m_text = look::text(jsonText(dump, 2));
    const QString mark = look::sentence(look::markText(scene->marks[op]).toStdString());
    setTitle(mark + (mark.isEmpty() ? "" : ": ") + label(op));
    m_facts->setFacts(facts);

    Rows rows;
    QStringList lookups;
    for (const std::string& lookup : advice.failedLookups)
        lookups << "✗ " + look::text(lookup);
    m_lookups->setText(lookups.join('\n') +
                       (advice.candidates.empty() ? tr("\nNothing in the capture fits.") : QString()));
    for (const Candidate& candidate : advice.candidates)
        rows.push_back({QString("%1. %2").arg(rows.size() + 1).arg(label(candidate.op)),
                        QString("%1%").arg(candidate.score), look::text(candidate.evidence)});
    fill(*m_candidates, rows);
    m_candidateView->setCurrentIndex(m_candidates->index(0, 0));
    m_take->setText(tr("Link to Candidate 1"));
    m_take->setEnabled(!rows.empty());
    m_workspace.selection().setCandidates(advice.candidates);
    if (advice.failedLookups.empty())
        showPages({Details});
    else
        showPages({Advice, Details});
}

void Inspector::showMany(const ScenePtr& scene, std::size_t count, const NameTotals& totals)
{
    constexpr std::size_t mostCopied = 5000;
    m_text.clear();
    for (const NameTotal& total : std::span(*totals).first(std::min(totals->size(), mostCopied))) {
        QStringList cells;
        std::ranges::transform(cellsOf(*scene, total), std::back_inserter(cells), &TableCell::text);
        m_text += cells.join('\t') + '\n';
    }
    m_title->setText(tr("%1 selected").arg(look::text(counted(count, "op"))));
    m_listed = totals;
    showTotals(*m_totals, scene, totals);
    showPages({Totals});
}

void Inspector::takeCandidate()
{
    const auto row = static_cast<std::size_t>(m_candidateView->currentIndex().row());
    if (row >= m_workspace.selection().candidates().size())
        return;
    const OpIndex op = m_workspace.selection().current();
    const OpIndex candidate = m_workspace.selection().candidates()[row].op;
    m_workspace.apply({acceptCandidate(m_workspace.scene()->trace(), op, candidate)});
}

} // namespace tracemend
