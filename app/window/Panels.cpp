#include "app/window/MainWindow.h"
#include "views/dag/DagView.h"
#include "views/inspector/Inspector.h"
#include "views/iterations/TrimBar.h"
#include "views/links/LinksView.h"
#include "views/problems/ProblemsPanel.h"
#include "views/review/ReviewPanel.h"
#include "views/tables/CollectivesPanel.h"
#include "views/tables/HistoryPanel.h"
#include "views/tables/OperatorPanel.h"
#include "views/tables/Summaries.h"
#include "views/timeline/TimelinePanel.h"

#include "views/step/ComparePanel.h"
#include "views/step/StepPanel.h"
#include "views/step/WhatIfPanel.h"
#include <QBoxLayout>
#include <QDockWidget>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>

namespace tracemend {

void MainWindow::buildViews()
{
    auto* timeline = new TimelinePanel(m_workspace, m_repairs);
    m_timeline = timeline->view();
    m_links = new LinksView(m_workspace);
    m_traceTabs = new QTabWidget;
    m_traceTabs->setObjectName("traceViews");
    m_traceTabs->setDocumentMode(true);
    m_traceTabs->addTab(timeline, tr("Timeline"));
    m_traceTabs->addTab(m_links, tr("Links"));
    m_traceTabs->setCornerWidget(timeline->makeControls());
    connect(m_traceTabs, &QTabWidget::currentChanged, this,
            [this](int tab) { m_traceTabs->cornerWidget()->setEnabled(tab == 0); });
    m_dag = new DagView(m_workspace, m_repairs);

    auto* splitter = new QSplitter;
    splitter->setObjectName("views");
    splitter->addWidget(m_traceTabs);
    splitter->addWidget(m_dag);
    splitter->setSizes({6000, 4000});

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(new TrimBar(m_workspace));
    layout->addWidget(splitter, 1);
    m_pages = new QStackedWidget;
    m_pages->addWidget(page);
    setCentralWidget(m_pages);
}

void MainWindow::buildPanels()
{
    m_problems = new ProblemsPanel(m_workspace);
    m_operators = new OperatorPanel(m_workspace, m_repairs);
    auto* history = new HistoryPanel(m_workspace);
    m_tabs = new QTabWidget;
    m_tabs->setObjectName("panels");
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_problems, tr("Problems"));
    m_tabs->addTab(history, tr("Repairs"));
    m_tabs->addTab(m_operators, tr("Operators"));
    m_tabs->addTab(makeSummaryPanel(m_workspace), tr("Summary"));
    m_tabs->addTab(makeCollectivesPanel(m_workspace), tr("Collectives"));
    m_tabs->addTab(makeStepPanel(m_workspace), tr("Step"));
    m_tabs->addTab(new WhatIfPanel(m_workspace), tr("What If"));
    m_tabs->addTab(new ComparePanel(m_workspace), tr("Compare"));

    auto* review = new ReviewPanel(m_workspace);
    auto* details = new QStackedWidget;
    details->addWidget(new Inspector(m_workspace, m_repairs));
    details->addWidget(review);

    const auto addDock = [this](const char* name, const QString& title, QWidget* content) {
        auto* dock = new QDockWidget(title);
        dock->setObjectName(name);
        dock->setWidget(content);
        dock->setFeatures(dock->features() | QDockWidget::DockWidgetVerticalTitleBar);
        addDockWidget(Qt::BottomDockWidgetArea, dock);
        dock->hide();
        m_docks << dock;
    };
    addDock("findings", tr("Findings"), m_tabs);
    addDock("inspector", tr("Inspector"), details);

    const Selection* selection = &m_workspace.selection();
    connect(m_problems, &ProblemsPanel::membersRequested, this, [this] {
        m_operators->showProblemMembers();
        m_tabs->setCurrentWidget(m_operators);
    });
    connect(m_problems, &ProblemsPanel::linksRequested, this, &MainWindow::showLinks);
    connect(m_problems, &ProblemsPanel::communicationRequested, &m_repairs, &RepairActions::editCommunication);
    connect(m_problems, &ProblemsPanel::reviewRequested, review, &ReviewPanel::reviewSuggestion);
    connect(history, &HistoryPanel::reviewRequested, review, &ReviewPanel::reviewRepair);
    connect(findChild<TrimBar*>(), &TrimBar::cutEdgesRequested, review, &ReviewPanel::reviewTrim);
    connect(selection, &Selection::reviewChanged, this, [this, details, selection] {
        details->setCurrentIndex(selection->review() ? 1 : 0);
        m_docks[1]->setWindowTitle(selection->review() ? tr("Review") : tr("Inspector"));
        fitPanels();
    });
    connect(selection, &Selection::problemChanged, this, &MainWindow::followProblem);
    connect(selection, &Selection::changed, this, &MainWindow::fitPanels);
    connect(m_tabs, &QTabWidget::currentChanged, this, &MainWindow::fitPanels);
    connect(&m_workspace.wholeCheck(), &BackgroundCheck::changed, this, &MainWindow::showDocument);
    connect(&m_workspace, &Workspace::otherRunChanged, this, [this] {
        if (m_workspace.otherRun())
            m_traceTabs->setCurrentIndex(0);
    });
    for (const auto signal : {&Workspace::opened, &Workspace::iterationsRevealed})
        connect(&m_workspace, signal, this, [this] { m_traceTabs->setCurrentIndex(0); });
}

/// What the two traces make of each other is seen in the links, and any other problem in the timeline.
void MainWindow::followProblem()
{
    m_tabs->setCurrentWidget(m_problems);
    if (concernsOperatorLinks(m_workspace.selection().problem()->kind) && m_workspace.scene()->trace().traits.isPair)
        QMetaObject::invokeMethod(this, &MainWindow::showLinks, Qt::QueuedConnection); // once its op is selected
    else
        m_traceTabs->setCurrentIndex(0);
}

void MainWindow::showLinks()
{
    m_traceTabs->setCurrentWidget(m_links);
    m_links->showProblem();
}

void MainWindow::fitPanels()
{
    if (!m_showsDocument)
        return;
    const Selection& selection = m_workspace.selection();
    const bool hasDetails = selection.current() != none || selection.call() != none || selection.review();
    const bool detailsAppear = hasDetails && m_docks[1]->isHidden();
    m_docks[1]->setVisible(hasDetails);
    if (detailsAppear)
        resizeDocks(m_docks, {width() * 55 / 100, width() * 45 / 100}, Qt::Horizontal);

    // Ranks that are still to be checked may yet fill the list.
    const bool isFolded = m_tabs->maximumHeight() != QWIDGETSIZE_MAX;
    const bool hasNoProblem = m_problems->isEmpty() && (isFolded || !m_workspace.document()->anyStale());
    const bool isEmpty = !hasDetails && m_tabs->currentWidget() == m_problems && hasNoProblem;
    if (isEmpty == isFolded)
        return;
    layout()->activate();
    if (isEmpty && m_docks[0]->height() > height() / 5)
        m_panelHeight = m_docks[0]->height();
    m_tabs->setMinimumHeight(isEmpty ? 1 : 0);
    m_tabs->setMaximumHeight(isEmpty ? m_tabs->tabBar()->sizeHint().height() + 2 * fontMetrics().height()
                                     : QWIDGETSIZE_MAX);
    if (!isEmpty)
        resizeDocks({m_docks[0]}, {m_panelHeight}, Qt::Vertical);
}

void MainWindow::resetLayout()
{
    for (QDockWidget* dock : m_docks) {
        dock->setFloating(false);
        addDockWidget(Qt::BottomDockWidgetArea, dock);
    }
    m_docks[0]->show();
    m_docks[1]->hide();
    m_panelHeight = std::min(height() * 30 / 100, 18 * fontMetrics().height());
    resizeDocks({m_docks[0]}, {m_panelHeight}, Qt::Vertical);
    findChild<QSplitter*>("views")->setSizes({6000, 4000});
    fitPanels();
}

} // namespace tracemend
