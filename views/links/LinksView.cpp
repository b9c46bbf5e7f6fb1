#include "views/links/LinksView.h"

#include "views/common/Legend.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

namespace tracemend {

LinksView::LinksView(Workspace& workspace)
    : m_workspace(workspace), m_summary(look::plainLabel()), m_parting(new QPushButton(tr("First Difference"))),
      m_all(new QPushButton(tr("Show All"))), m_legend(new Legend), m_canvas(new LinksCanvas(workspace)),
      m_records(new QTreeWidget)
{
    m_summary->setObjectName("linkSummary");
    m_summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_parting->setObjectName("firstDifference");
    m_records->setObjectName("records");
    m_records->setRootIsDecorated(false);
    m_records->setColumnCount(4);
    m_records->header()->setSectionResizeMode(QHeaderView::Stretch);
    m_records->setMinimumHeight(60);
    m_records->hide();

    const auto matched = [](Evidence evidence, const QString& text) {
        return look::Swatch{look::evidenceColour(evidence), text};
    };
    m_legend->setSwatches({matched(Evidence::RecordId, tr("matched by id")),
                           matched(Evidence::SequenceNumber, tr("by sequence number")),
                           matched(Evidence::Structure, tr("by structure")),
                           matched(Evidence::ByHand, tr("by a repair")),
                           matched(Evidence::None, tr("in one trace only")),
                           {look::markColour(Mark::Error), tr("forked or duplicate")}});

    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(6, 2, 2, 2);
    bar->setSpacing(4);
    bar->addWidget(m_summary, 1);
    bar->addWidget(m_parting);
    bar->addWidget(m_all);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(m_canvas, 1);
    layout->addWidget(m_legend);
    layout->addWidget(m_records, 1);

    connect(m_all, &QPushButton::clicked, m_canvas, &LinksCanvas::showAll);
    connect(m_parting, &QPushButton::clicked, this, [this] {
        m_workspace.selection().select({m_canvas->map()->parting}, true);
        m_canvas->zoomTo(m_canvas->map()->parting);
    });
    connect(&workspace, &Workspace::replaced, this, [this] { m_canvas->present(nullptr, nullptr); });
    connect(&workspace, &Workspace::changed, this, &LinksView::refresh);
    connect(&workspace.selection(), &Selection::changed, this, &LinksView::compareSelected);
    connect(&m_comparer, &Worker::failed, m_summary, &QLabel::setText);
    connect(&m_mapper, &Worker::failed, m_summary, &QLabel::setText);
}

void LinksView::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void LinksView::refresh()
{
    const ScenePtr& scene = m_workspace.scene();
    if (!scene || (scene->looksLike(m_shown.get()) && m_canvas->map()))
        return;
    m_shown = isVisible() && scene->trace().traits.isPair ? scene : nullptr;
    m_parting->hide();
    m_all->setEnabled(m_shown != nullptr);
    m_legend->setVisible(m_shown != nullptr);
    if (!m_shown) {
        m_mapper.cancel();
        m_canvas->present(nullptr, nullptr); // a hidden view must not keep an old graph alive
        m_records->hide();
        m_summary->setText(tr("This input is not a host trace with its device trace, so nothing was matched."));
        return;
    }
    m_summary->setText(tr("Comparing the two traces…"));
    m_mapper.start([this, scene](Progress& progress) {
        return [this, scene, map = std::make_shared<const LinkMap>(mapLinks(*scene, progress))] {
            m_canvas->present(scene, map);
            m_summary->setText(look::text(map->summary));
            m_parting->setVisible(map->parting != none);
            compareSelected();
            if (std::exchange(m_wantsProblem, false))
                goToProblem();
        };
    });
}

void LinksView::showProblem()
{
    m_wantsProblem = m_mapper.progress() != nullptr || m_canvas->map() == nullptr;
    if (!m_wantsProblem)
        goToProblem();
}

/// What concerns whole intervals is best seen from afar, and a single op from near.
void LinksView::goToProblem()
{
    const Problem* problem = m_workspace.selection().problem();
    if (!problem)
        return;
    const ProblemKind kind = problem->kind;
    if (kind == ProblemKind::DifferentRuns || kind == ProblemKind::WindowMismatch ||
        kind == ProblemKind::ForkedWriters || problem->ops.empty())
        m_canvas->showAll();
    else
        m_canvas->zoomTo(problem->ops[0]);

    const auto& ops = m_canvas->map()->device.ops;
    if (kind == ProblemKind::DifferentRuns && !ops.empty())
        m_workspace.selection().select({ops[ops.size() / 2]});
}

void LinksView::compareSelected()
{
    const OpIndex op = m_workspace.selection().current();
    if (op == none || !m_canvas->map() || !m_shown) {
        m_comparer.cancel();
        m_records->hide();
        return;
    }
    m_canvas->keepInView(op);
    m_comparer.start([this, scene = m_shown, op](Progress&) {
        return [this, comparison = compareRecords(scene->model(), op)] { showComparison(comparison); };
    });
}

void LinksView::showComparison(const RecordComparison& comparison)
{
    m_records->clear();
    m_records->setHeaderLabels(
        {tr("Field"), look::text(comparison.firstTitle), look::text(comparison.secondTitle), {}});
    for (const ComparedField& field : comparison.fields) {
        auto* row =
            new QTreeWidgetItem(m_records, {look::text(field.name), look::text(field.first), look::text(field.second)});
        for (const int column : {1, 2})
            row->setToolTip(column, look::plainTip(row->text(column)));
        if (field.diagnostics == ComparedField::JobDiagnostics::Agrees) {
            row->setText(3, tr("✓ agrees"));
        } else if (field.diagnostics == ComparedField::JobDiagnostics::Differs) {
            row->setText(3, "✗ " + (field.remark.empty() ? tr("differs") : look::text(field.remark)));
            for (int column = 0; column < m_records->columnCount(); ++column)
                row->setBackground(column, QColor(0xD5, 0x5E, 0x00, 70));
        }
    }
    m_records->setVisible(!comparison.fields.empty());
}

} // namespace tracemend
