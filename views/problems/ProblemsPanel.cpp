#include "views/problems/ProblemsPanel.h"

#include "core/present/LinkMap.h"
#include "views/common/Look.h"
#include "views/dialogs/ReportDialog.h"
#include "views/problems/DeadlockTable.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QTreeView>

namespace tracemend {

ProblemsPanel::ProblemsPanel(Workspace& workspace)
    : m_workspace(workspace), m_model(new PagedModel({tr("Problem"), tr("Kind"), tr("Rank")}, this)),
      m_view(makeTable(m_model, "problems")), m_cause(look::plainLabel()), m_apply(new QPushButton),
      m_review(new QPushButton(tr("Review…"))), m_enter(new QPushButton(tr("Enter Values…"))),
      m_links(new QPushButton(tr("Links"))), m_next(new QPushButton(tr("Next"))),
      m_members(new QPushButton(tr("List"))), m_report(new QPushButton(tr("Dumps…")))
{
    m_view->header()->hide();
    m_cause->setAlignment(Qt::AlignTop);
    m_apply->setObjectName("applySuggestion");
    m_report->setObjectName("dumps");
    m_review->setObjectName("reviewSuggestion");
    m_enter->setObjectName("enterMissing");
    m_links->setObjectName("showLinks");
    m_review->setToolTip(tr("See what the suggestion changes, and choose among its parts"));
    m_links->setToolTip(tr("Show this place in the two traces as they were recorded"));
    m_members->setToolTip(tr("List all its ops in the operator table"));
    m_apply->setMinimumWidth(120);
    m_next->setToolTip(tr("Select the next op or loop of this problem (J)"));
    m_report->setToolTip(tr("Read, search and copy the dumps of all its ops, as a bug report"));
    m_cause->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* buttons = new QHBoxLayout;
    for (QPushButton* button : {m_apply, m_review, m_enter})
        buttons->addWidget(button);
    buttons->addStretch();
    for (QPushButton* button : {m_links, m_next, m_members, m_report}) {
        button->setFixedWidth(fontMetrics().horizontalAdvance(button->text()) + 18);
        buttons->addWidget(button);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(m_view, 1);
    layout->addWidget(new DeadlockTable(workspace), 3);
    layout->addWidget(m_cause);
    layout->addLayout(buttons);

    const auto choose = [this](const QModelIndex& index) {
        if (!m_updating && index.isValid())
            m_workspace.selection().selectProblem(static_cast<std::size_t>(index.row()));
    };
    connect(m_view, &QTreeView::clicked, this, choose);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [choose](const QItemSelection& chosen) { choose(chosen.indexes().value(0)); });
    connect(m_apply, &QPushButton::clicked, this, &ProblemsPanel::applySuggestion);
    connect(m_next, &QPushButton::clicked, this, [this] { m_workspace.selection().stepMember(1); });
    connect(m_review, &QPushButton::clicked, this,
            [this] { Q_EMIT reviewRequested(m_workspace.selection().problem()->suggestion.repairs); });
    connect(m_links, &QPushButton::clicked, this, &ProblemsPanel::linksRequested);
    connect(m_enter, &QPushButton::clicked, this, [this] {
        m_workspace.selection().select(m_workspace.selection().problem()->ops);
        Q_EMIT communicationRequested();
    });
    connect(m_members, &QPushButton::clicked, this, &ProblemsPanel::membersRequested);
    connect(m_report, &QPushButton::clicked, this, &ProblemsPanel::showReport);
    connect(&workspace, &Workspace::changed, this, &ProblemsPanel::list);
    connect(&workspace.selection(), &Selection::problemChanged, this, &ProblemsPanel::describeSelected);
}

void ProblemsPanel::list()
{
    const QScopedValueRollback updating(m_updating, true);
    m_model->setRows(
        m_workspace.problems().size(),
        [document = m_workspace.document(), problems = m_workspace.problems()](std::size_t row, int column, int role) {
            const Problem& problem = *problems[row];
            const QString cells[] = {(problem.severity == Severity::Error ? tr("Error: ") : QString()) +
                                         look::text(problem.title),
                                     look::text(problem.kindName()),
                                     problem.kind == ProblemKind::RankMismatch || problem.kind == ProblemKind::Deadlock
                                         ? tr("all ranks")
                                         : tr("rank %1").arg(problem.rank)};
            if (role == Qt::DecorationRole && column == 0)
                return QVariant(look::markIcon(markOf(problem)));
            return role == Qt::DisplayRole   ? QVariant(cells[column])
                   : role == Qt::ToolTipRole ? QVariant(look::plainTip(look::text(problem.message())))
                                             : QVariant();
        });
    describeSelected();
}

void ProblemsPanel::describeSelected()
{
    const QScopedValueRollback updating(m_updating, true);
    const Problem* problem = m_workspace.selection().problem();
    for (QPushButton* button : {m_next, m_members})
        button->setVisible(problem && problem->ops.size() > 1);
    m_report->setVisible(problem != nullptr);
    for (QPushButton* button : {m_apply, m_review})
        button->setVisible(problem && !problem->suggestion.repairs.empty());
    const bool isShown = problem && problem->rank == m_workspace.rank();
    m_enter->setVisible(isShown && problem->kind == ProblemKind::IncompleteCommunication);
    m_links->setVisible(isShown && concernsLinks(problem->kind) && m_workspace.scene()->trace().traits.isPair);
    m_view->setVisible(!m_workspace.problems().empty());
    if (!problem) {
        m_cause->setToolTip({});
        m_cause->setText(!m_workspace.problems().empty()
                             ? tr("Select a problem, or press N, to see its cause and its repair.")
                         : m_workspace.document() && m_workspace.document()->anyStale()
                             ? tr("No problems so far; some checks are still to run.")
                             : tr("No problems. The trace is ready to export."));
        return;
    }
    m_view->setCurrentIndex(m_model->reach(m_workspace.selection().problemIndex()));
    // Where the suggestion names several ways, the button says which of them it takes.
    const Suggestion& suggestion = problem->suggestion;
    const bool offersChoice = contains(suggestion.text, ", or ") && !suggestion.repairs.empty();
    const bool hasButton = (!suggestion.repairs.empty() && !offersChoice) || suggestion.text.empty();
    m_cause->setText(look::text(problem->cause) +
                     (hasButton ? QString() : tr(" Suggested: %1.").arg(look::text(problem->suggestion.text))) +
                     tr("\nNext time: %1").arg(look::text(problem->advice)));
    m_apply->setText(
        look::plainCaption(look::sentence(offersChoice ? shortened(suggestion.repairs[0].label) : suggestion.text)));
    m_apply->setToolTip(tr("Apply the suggestion to all %1 (Ctrl+Return)").arg(problem->count));
}

void ProblemsPanel::applySuggestion()
{
    if (const Problem* problem = m_workspace.selection().problem())
        m_workspace.apply(problem->suggestion.repairs);
}

void ProblemsPanel::showReport()
{
    const Problem* problem = m_workspace.selection().problem();
    if (!problem || problem->rank != m_workspace.rank())
        return;
    auto* dialog =
        new ReportDialog({m_workspace.scene()->analysis, *problem}, m_workspace.document()->inputs->paths(), this);
    connect(&m_workspace, &Workspace::opened, dialog, &QDialog::close); // or it would keep the old trace in memory
    dialog->show();
}

} // namespace tracemend
