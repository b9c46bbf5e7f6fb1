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
    : m_workspace(workspace), m_view(new ProblemList(workspace)), m_cause(look::plainLabel()), m_apply(new QPushButton),
      m_review(new QPushButton(tr("Review…"))), m_enter(new QPushButton(tr("Enter Values…"))),
      m_links(new QPushButton(tr("Links"))), m_next(new QPushButton(tr("Next"))),
      m_members(new QPushButton(tr("List"))), m_report(new QPushButton(tr("Dumps…")))
{
    m_cause->setObjectName("cause");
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
    connect(m_view, &ProblemList::chosenChanged, this, &ProblemsPanel::describeSelected);
}

QString ProblemsPanel::textWithNoProblem() const
{
    const DocumentPtr& document = m_workspace.document();
    const BackgroundCheck& whole = m_workspace.wholeCheck();
    if (!whole.failure().isEmpty())
        return tr("Only the open iterations were checked. The whole capture could not be: %1").arg(whole.failure());
    if (!isEmpty())
        return tr("Select a problem, or press N, to see its cause and its repair.");
    if (document && document->anyStale())
        return tr("No problems so far; some checks are still to run.");
    if (document && document->open && (!whole.result() || whole.progress()))
        return tr("No problems in the open iterations. The whole capture is being checked.");
    return tr("No problems. The trace is ready to export.");
}

void ProblemsPanel::describeSelected()
{
    const std::vector<const Problem*> chosen = m_view->chosen();
    const Problem* selected = m_workspace.selection().problem();
    const Problem* problem = selected || chosen.empty() ? selected : chosen[0];
    for (QPushButton* button : {m_next, m_members})
        button->setVisible(selected && selected->ops.size() > 1);
    m_report->setVisible(selected != nullptr);
    m_apply->setVisible(problem && !problem->suggestion.repairs.empty());
    m_review->setVisible(selected && !selected->suggestion.repairs.empty());
    const bool isShown = selected && selected->rank == m_workspace.rank();
    m_enter->setVisible(isShown && selected->kind == ProblemKind::IncompleteCommunication);
    m_links->setVisible(isShown && concernsLinks(selected->kind) && m_workspace.scene()->trace().traits.isPair);
    m_view->setVisible(!isEmpty());
    if (!problem) {
        m_cause->setText(textWithNoProblem());
        return;
    }
    // Where the suggestion names several ways, the button says which of them it takes.
    const Suggestion& suggestion = problem->suggestion;
    const bool offersChoice = contains(suggestion.text, ", or ") && !suggestion.repairs.empty();
    const bool hasButton = (!suggestion.repairs.empty() && !offersChoice) || suggestion.text.empty();
    m_cause->setText(look::text(problem->cause) +
                     (hasButton ? QString() : tr(" Suggested: %1.").arg(look::text(problem->suggestion.text))) +
                     tr("\nNext time: %1").arg(look::text(problem->advice)));
    m_apply->setText(
        look::plainCaption(look::sentence(offersChoice ? shortened(suggestion.repairs[0].label) : suggestion.text)) +
        (chosen.size() > 1 ? tr(" (%1)").arg(placeOf(chosen)) : QString()));
    m_apply->setToolTip(tr("Apply the suggestion to all that the row stands for (Ctrl+Return)"));
}

void ProblemsPanel::applySuggestion()
{
    Repairs repairs;
    for (const Problem* problem : m_view->chosen()) {
        for (const Repair& repair : problem->suggestion.repairs) {
            if (std::ranges::count(repairs, repair) == 0)
                repairs.push_back(repair);
        }
    }
    m_workspace.apply(repairs);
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
