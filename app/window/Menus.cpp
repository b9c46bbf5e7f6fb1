#include "app/window/MainWindow.h"

#include "views/dag/DagView.h"
#include "views/dialogs/ExportDialog.h"
#include "views/dialogs/ManualDialog.h"
#include "views/dialogs/TextDialog.h"
#include "views/dialogs/TraceSaver.h"
#include "views/problems/ProblemsPanel.h"
#include "views/timeline/TimelineView.h"
#include "views/welcome/WelcomePage.h"

#include <QActionGroup>
#include <QDockWidget>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QTabWidget>

namespace tracemend {
namespace {

constexpr const char* keysHelp = R"(Problems
  N, P              next and previous problem
  J, K              next and previous op or loop of the problem
  Ctrl+Return       apply the suggestion
  L, T, Delete      link, set the time of, drop the selection
  Ctrl+Z, Ctrl+Y    undo, redo
  Menu key          all repairs of the selection

Timeline
  W, S, Ctrl+wheel  zoom                  A, D, Shift+drag  pan
  drag              select an area        Ctrl+click        add to the selection
  F                 focus the selection   Home              show all
  M                 mark the selection    R                 keep only the area
  [  ]              along a link          ,  .  and arrows  to a neighbour
  C                 critical path         Y                 Python stacks
  click a label     fold the track        right-click       pin or hide it, and repairs
  B                 all ranks' communication

Links (Ctrl+L)
  wheel, W, S       zoom                  drag, A, D        pan
  double-click, F   to single operators   Home              show all

Graph
  drag, wheel       pan                   W, S, Ctrl+wheel  zoom
  arrows            to a neighbour        Return, double-click  expand or reach further
  right-click       repairs; on an edge, cut it

Iterations
  click, drag, arrows   choose            Return, double-click  keep
  wheel                 zoom

Everywhere
  /, Ctrl+F         search; Return goes to the next result
  Ctrl+1 to Ctrl+8  problems, repairs, operators, summary, collectives, step, what if, compare
  Ctrl+E            export                Esc               cancel or clear

Marks
  triangle down     unlinked kernel       diamond           no valid time
  ring              member of a cycle     square            another error
  triangle up       another warning
)";

} // namespace

QAction* MainWindow::addCommand(QMenu* menu, const char* name, const QString& text, const QList<QKeySequence>& keys,
                                const std::function<void()>& run, bool needsDocument)
{
    auto* action = new QAction(text, this);
    action->setObjectName(name);
    action->setShortcuts(keys);
    action->setEnabled(!needsDocument);
    connect(action, &QAction::triggered, this, run);
    menu->addAction(action);
    if (needsDocument)
        m_documentActions << action;
    return action;
}

QList<QAction*> MainWindow::buildFileMenu()
{
    QMenu* menu = menuBar()->addMenu(tr("&File"));
    QList<QAction*> ways{
        addCommand(
            menu, "open", tr("&Open Files…"), {QKeySequence::Open},
            [this] { openPaths(QFileDialog::getOpenFileNames(this, tr("Open Traces"))); }, false),
        addCommand(
            menu, "openFolder", tr("Open Fol&der…"), {QKeySequence("Ctrl+Shift+O")},
            [this] { openPaths({QFileDialog::getExistingDirectory(this, tr("Open a Folder of Traces"))}); }, false),
        addCommand(
            menu, "sample", tr("Try the Sa&mple"), {}, [this] { openSample(Sample::Capture); }, false),
        addCommand(
            menu, "cycleSample", tr("Try the &Cycle Sample"), {}, [this] { openSample(Sample::Cycle); }, false)};
    QMenu* recent = menu->addMenu(tr("Open &Recent"));
    connect(menu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QStringList& paths : WelcomePage::recent())
            recent->addAction(look::plainCaption(paths.join(", ").right(100)), this,
                              [this, paths] { openPaths(paths); });
        recent->setEnabled(!recent->isEmpty());
    });
    menu->addSeparator();
    addCommand(menu, "saveRepairs", tr("&Save Repairs"), {QKeySequence::Save}, [this] { saveRepairs(); });
    addCommand(menu, "saveRepairsAs", tr("Save Repairs &As…"), {QKeySequence("Ctrl+Shift+S")},
               [this] { saveRepairs(true); });
    addCommand(menu, "loadRepairs", tr("&Load Repairs…"), {}, [this] { loadRepairs(); });
    menu->addSeparator();
    addCommand(menu, "export", tr("&Export…"), {QKeySequence("Ctrl+E")},
               [this] { (new ExportDialog(m_workspace, this))->open(); });
    addCommand(menu, "saveTraces", tr("Save the &Trimmed Traces…"), {}, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(this, tr("Folder for the Trimmed Traces"));
            !folder.isEmpty())
            saveTrimmedTraces(m_workspace, look::pathOf(folder), this);
    });
    addCommand(menu, "saveGraph", tr("Save the &Graph…"), {}, [this] { m_dag->saveAs(); });
    menu->addSeparator();
    addCommand(
        menu, "quit", tr("&Quit"), {QKeySequence("Ctrl+Q")}, [this] { close(); }, false);
    return ways;
}

void MainWindow::buildEditMenus()
{
    QMenu* menu = menuBar()->addMenu(tr("&Edit"));
    QAction* undo = addCommand(
        menu, "undo", tr("&Undo"), {QKeySequence("Ctrl+Z")}, [this] { m_workspace.undo(); }, false);
    QAction* redo = addCommand(
        menu, "redo", tr("&Redo"), {QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")},
        [this] { m_workspace.redo(); }, false);
    const auto followHistory = [this, undo, redo] {
        const History& history = m_workspace.history();
        undo->setEnabled(history.canUndo());
        undo->setText(tr("&Undo %1").arg(history.undoText()).trimmed());
        redo->setEnabled(history.canRedo());
        redo->setText(tr("&Redo %1").arg(history.redoText()).trimmed());
    };
    connect(&m_workspace, &Workspace::historyChanged, this, followHistory);
    followHistory();
    menu->addSeparator();
    addCommand(menu, "find", tr("&Search"), {Qt::Key_Slash, QKeySequence::Find},
               [this] { m_search->setFocus(Qt::ShortcutFocusReason); });
    addCommand(menu, "clear", tr("&Clear the Selection"), {Qt::Key_Escape}, [this] {
        if (!m_workspace.selection().pickPrompt().isEmpty())
            return m_workspace.selection().cancelPick();
        if (m_workspace.selection().review())
            return m_workspace.selection().setReview(nullptr);
        if (!m_search->hasFocus() && m_workspace.selection().ops()->empty())
            m_workspace.showOtherRun(nullptr);
        if (!m_search->hasFocus())
            return m_workspace.selection().select({});
        m_search->clear();
        m_timeline->setFocus();
    });

    menu = menuBar()->addMenu(tr("&Repair"));
    addCommand(menu, "nextProblem", tr("Next Problem"), {Qt::Key_N, Qt::Key_F8},
               [this] { m_workspace.selection().stepProblem(1); });
    addCommand(menu, "previousProblem", tr("Previous Problem"), {Qt::Key_P, QKeySequence("Shift+F8")},
               [this] { m_workspace.selection().stepProblem(-1); });
    addCommand(menu, "nextMember", tr("Next Op of the Problem"), {Qt::Key_J},
               [this] { m_workspace.selection().stepMember(1); });
    addCommand(menu, "previousMember", tr("Previous Op of the Problem"), {Qt::Key_K},
               [this] { m_workspace.selection().stepMember(-1); });
    addCommand(menu, "suggestion", tr("A&pply the Suggestion"), {QKeySequence("Ctrl+Return")},
               [this] { m_problems->applySuggestion(); });
    addCommand(menu, "fixAll", tr("Apply All Su&ggestions"), {QKeySequence("Ctrl+Shift+Return")},
               [this] { m_workspace.fixAll(); });
    menu->addSeparator();
    m_repairs.addTo(*menu, false);
    menu->addSeparator();
    addCommand(menu, "trimToArea", tr("&Keep Only the Dragged Range"), {Qt::Key_R},
               [this] { m_timeline->trimToArea(); });
}

void MainWindow::buildViewMenu()
{
    QMenu* menu = menuBar()->addMenu(tr("&View"));
    addCommand(menu, "zoomIn", tr("Zoom In"), {Qt::Key_W}, [this] { m_timeline->stepZoom(true); });
    addCommand(menu, "zoomOut", tr("Zoom Out"), {Qt::Key_S}, [this] { m_timeline->stepZoom(false); });
    addCommand(menu, "panLeft", tr("Pan Left"), {Qt::Key_A}, [this] { m_timeline->stepPan(false); });
    addCommand(menu, "panRight", tr("Pan Right"), {Qt::Key_D}, [this] { m_timeline->stepPan(true); });
    addCommand(menu, "focus", tr("&Focus the Selection"), {Qt::Key_F}, [this] { m_timeline->focusSelection(); });
    addCommand(menu, "showAll", tr("Show &All"), {QKeySequence("Ctrl+0")}, [this] { m_timeline->showAll(); });
    addCommand(menu, "mark", tr("&Mark the Selection"), {Qt::Key_M}, [this] { m_timeline->markSelection(); });
    const auto addSwitch = [&](const char* name, const QString& text, Qt::Key key, void (TimelineView::*set)(bool)) {
        QAction* action = addCommand(menu, name, text, {key}, [this] { m_timeline->setFocus(); });
        action->setCheckable(true);
        connect(action, &QAction::toggled, m_timeline, set);
    };
    addSwitch("criticalPath", tr("&Critical Path"), Qt::Key_C, &TimelineView::setShowsCriticalPath);
    addSwitch("python", tr("P&ython Stacks"), Qt::Key_Y, &TimelineView::setShowsPython);
    menu->addSeparator();
    using Comparison = Workspace::Comparison;
    addCommand(menu, "compareAll", tr("Compare All Ranks"), {},
               [this] { m_workspace.compareAll(Comparison::AllTracks); });
    addCommand(menu, "compareCommunication", tr("Compare the Communication of All Ranks"), {Qt::Key_B}, [this] {
        const bool isOn = !m_workspace.comparedRanks().empty() && m_workspace.comparesCommunication();
        m_workspace.compareAll(isOn ? Comparison::None : Comparison::Communication);
    })->setCheckable(true);
    addCommand(menu, "compareNone", tr("Show This Rank Alone"), {},
               [this] { m_workspace.compareAll(Comparison::None); });
    QMenu* ranks = menu->addMenu(tr("Compare with &Rank"));
    connect(menu, &QMenu::aboutToShow, this, [this, ranks] {
        ranks->clear();
        for (std::size_t at = 0; m_workspace.document() && at < m_workspace.document()->ranks.size(); ++at) {
            const int rank = m_workspace.document()->ranks[at].input->rank;
            QAction* action = ranks->addAction(tr("Rank %1").arg(rank), this,
                                               [this, rank](bool shown) { m_workspace.compareRank(rank, shown); });
            action->setCheckable(true);
            action->setChecked(rank == m_workspace.rank() || m_workspace.comparedRanks().contains(rank));
            action->setEnabled(rank != m_workspace.rank());
        }
    });
    menu->addSeparator();
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        addCommand(menu, "panel", m_tabs->tabText(tab), {QKeySequence(QString("Ctrl+%1").arg(tab + 1))}, [this, tab] {
            m_docks[0]->show();
            m_tabs->setCurrentIndex(tab);
            m_tabs->setFocus();
        });
    }
    addCommand(menu, "showLinksView", tr("Links or Timeline"), {QKeySequence("Ctrl+L")},
               [this] { m_traceTabs->setCurrentIndex(1 - m_traceTabs->currentIndex()); });
    addCommand(menu, "resetLayout", tr("Reset &Layout"), {}, [this] { resetLayout(); });
    menu->addSeparator();
    QMenu* themes = menu->addMenu(tr("&Theme"));
    auto* group = new QActionGroup(this);
    const int stored = std::clamp(QSettings().value("theme").toInt(), 0, 2);
    for (const QString& name : {tr("&System"), tr("&Light"), tr("&Dark")}) {
        const auto theme = static_cast<int>(group->actions().size());
        QAction* action = group->addAction(themes->addAction(name, this, [theme] {
            QSettings().setValue("theme", theme);
            look::applyTheme(static_cast<look::Theme>(theme));
        }));
        action->setCheckable(true);
        action->setChecked(theme == stored);
    }
    look::applyTheme(static_cast<look::Theme>(stored));
}

void MainWindow::buildHelpMenu()
{
    QMenu* menu = menuBar()->addMenu(tr("&Help"));
    addCommand(
        menu, "manual", tr("&Manual"), {Qt::Key_F1}, [this] { (new ManualDialog(this))->show(); }, false);
    addCommand(
        menu, "keys", tr("&Keys and Marks"), {Qt::Key_Question},
        [this] { (new TextDialog(tr("Keys and Marks"), keysHelp, this))->show(); }, false);
    addCommand(
        menu, "about", tr("&About"), {},
        [this] {
            QMessageBox::about(this, tr("About"),
                               tr("Tracemend %1\nInspects and repairs PyTorch traces, and exports Chakra ETs.")
                                   .arg(TRACEMEND_VERSION));
        },
        false);
}

} // namespace tracemend
