#include "views/inspector/Inspector.h"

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
#include <QTabWidget>
#include <QTreeView>

namespace tracemend {
namespace {

using Rows = std::vector<QStringList>;

/// `ops` become each row's Qt::UserRole.
void fill(PagedModel& model, Rows rows, std::vector<OpIndex> ops = {})
{
    const std::size_t count = rows.size();
    model.setRows(count, [rows = std::move(rows), ops = std::move(ops)](std::size_t row, int column, int role) {
        if (role == Qt::UserRole && row < ops.size())
            return QVariant(ops[row].value());
        return role == Qt::DisplayRole   ? QVariant(rows[row][column])
               : role == Qt::ToolTipRole ? QVariant(look::plainTip(rows[row][column]))
                                         : QVariant();
    });
}

Rows fieldRows(const Json& dump)
{
    Rows rows;
    const auto add = [&rows](const QString& name, const Json& value) {
        rows.push_back({name, value.is_null() ? "–" : look::text(shortened(textOf(value), 4000))});
    };
    for (const auto& field : dump.items()) {
        const QString name = look::text(field.key()).replace('_', ' ');
        const Json& content = member(field.value(), "content");
        if (field.key().starts_with("edges_") || field.key() == "candidates")
            continue;
        if (field.key() == "parent" && field.value().is_object()) {
            add(name, textOf(field.value()["name"]) + " (id " + textOf(field.value()["id"]) + ")");
        } else if (!content.is_object()) {
            add(field.key().ends_with("duration") || field.key() == "timestamp" ? name + " (µs)" : name, field.value());
        } else {
            const std::string recovered = textOf(member(field.value(), "recovered_from"));
            add(name, textOf(field.value()["file"]) + ", byte " + textOf(field.value()["offset"]) +
                          (recovered.empty() ? "" : "; recovered from " + recovered));
            for (const auto& raw : content.items())
                add("    " + look::text(shortened(raw.key())), raw.value());
        }
    }
    return rows;
}

} // namespace

Inspector::Inspector(Workspace& workspace, RepairActions& repairs)
    : m_workspace(workspace), m_repairs(repairs), m_title(look::plainLabel({}, true)), m_lookups(look::plainLabel()),
      m_take(new QPushButton), m_pages(new QTabWidget),
      m_candidates(new PagedModel({tr("Candidate"), tr("Score"), tr("Evidence")}, this)),
      m_candidateView(makeTable(m_candidates, "candidates", 2)),
      m_fields(new PagedModel({tr("Field"), tr("Value")}, this)),
      m_edges(new PagedModel({tr("Direction"), tr("Node"), tr("Kind"), tr("Origin")}, this)),
      m_totals(new PagedModel({tr("Name"), tr("Count"), tr("Total"), tr("Mean")}, this))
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

    QTreeView* fields = makeTable(m_fields, "fields", 1);
    QTreeView* edges = makeTable(m_edges, "edges", 1);
    QTreeView* totals = makeTable(m_totals, "totals");
    fields->header()->hide();
    for (QTreeView* view : {edges, totals})
        connect(view, &QTreeView::activated, this, [this](const QModelIndex& index) {
            m_workspace.selection().select({OpIndex(index.data(Qt::UserRole).toUInt())}, true);
        });
    m_pages->setDocumentMode(true);
    m_pages->addTab(makeAdvicePage(), tr("Why not linked"));
    m_pages->addTab(fields, tr("Fields"));
    m_pages->addTab(edges, tr("Edges"));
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
        if (const ScenePtr& scene = m_workspace.scene(); scene && !scene->looksLike(m_shown.get()))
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
    const bool stays = m_pages->currentIndex() == Edges && *pages.begin() == Fields;
    for (int page = 0; page < m_pages->count(); ++page)
        m_pages->setTabVisible(page, std::ranges::count(pages, page) > 0);
    m_pages->setCurrentIndex(stays ? Edges : *pages.begin());
}

void Inspector::refresh()
{
    m_shown = m_workspace.scene();
    m_take->setEnabled(false);
    const OpList& selection = m_workspace.selection().ops();
    if (selection->empty()) {
        m_worker.cancel();
        m_title->setText(tr("Nothing is selected"));
        m_text.clear();
        m_fields->clear();
        showPages({Fields});
        return;
    }
    m_worker.start([this, scene = m_shown, selection](Progress&) -> Worker::Finish {
        if (selection->size() > 1)
            return [this, scene, selection, totals = totalsByName(*scene, *selection)] {
                showTotals(scene, selection->size(), totals);
            };
        const OpIndex op = selection->front();
        const LinkAdvice advice = adviseOn(scene->model(), op);
        const std::vector<OpDependency> edges = edgesAround(scene->untrimmed->graph, op);
        return [this, scene, op, advice, edges, dump = dumpOp(scene->model(), op, advice, edges)] {
            showOp(scene, op, dump, advice, edges);
        };
    });
}

void Inspector::showOp(const ScenePtr& scene, OpIndex op, const Json& dump, const LinkAdvice& advice,
                       const std::vector<OpDependency>& edges)
{
    const auto label = [&](OpIndex other) { return look::text(opLabel(scene->trace(), other)); };
    m_text = look::text(jsonText(dump, 2));
    const QString mark = look::sentence(look::markText(scene->marks[op]).toStdString());
    m_title->setText(fontMetrics().elidedText(mark + (mark.isEmpty() ? "" : ": ") + label(op), Qt::ElideMiddle,
                                              m_title->width() * 6 / 7));
    fill(*m_fields, fieldRows(dump));
    Rows rows;
    std::vector<OpIndex> ops;
    for (const OpDependency& edge : std::span(edges).first(std::min<std::size_t>(edges.size(), 5000))) {
        ops.push_back(edge.to == op ? edge.from : edge.to);
        rows.push_back({edge.to == op ? tr("after") : tr("before"), label(ops.back()), describe(edge.kind),
                        describe(edge.origin)});
    }
    fill(*m_edges, std::exchange(rows, {}), ops);

    QStringList lookups;
    for (const std::string& lookup : advice.failedLookups)
        lookups << "✗ " + look::text(lookup);
    m_lookups->setText(lookups.join('\n') +
                       (advice.candidates.empty() ? tr("\nNo operator in the capture fits.") : QString()));
    for (const Candidate& candidate : advice.candidates)
        rows.push_back({QString("%1. %2").arg(rows.size() + 1).arg(label(candidate.op)),
                        QString("%1%").arg(candidate.score), look::text(candidate.evidence)});
    fill(*m_candidates, rows);
    m_candidateView->setCurrentIndex(m_candidates->index(0, 0));
    m_take->setText(tr("Link to Candidate 1"));
    m_take->setEnabled(!rows.empty());
    m_workspace.selection().setCandidates(advice.candidates);
    if (advice.failedLookups.empty())
        showPages({Fields, Edges});
    else
        showPages({Advice, Fields, Edges});
}

void Inspector::showTotals(const ScenePtr& scene, std::size_t count, const std::vector<NameTotal>& totals)
{
    Rows rows;
    std::vector<OpIndex> ops;
    m_text.clear();
    for (const NameTotal& total : std::span(totals).first(std::min<std::size_t>(totals.size(), 5000))) {
        rows.push_back({look::text(shortened(scene->trace().names[total.name], 300)), look::text(grouped(total.count)),
                        look::text(durationText(total.total)), look::text(durationText(total.total / total.count))});
        ops.push_back(total.first);
        m_text += rows.back().join('\t') + '\n';
    }
    m_title->setText(tr("%1 selected").arg(look::text(counted(count, "op"))));
    fill(*m_totals, rows, ops);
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
