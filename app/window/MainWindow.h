#pragma once

#include "core/sample/Samples.h"
#include "views/actions/RepairActions.h"

#include <QMainWindow>

class QComboBox;
class QLabel;
class QLineEdit;
class QStackedWidget;
class QTabWidget;

namespace tracemend {

class DagView;
class LinksView;
class OperatorPanel;
class ProblemsPanel;
class TimelineView;

/// Puts the views together around one workspace.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    MainWindow();
    ~MainWindow() override;

    Workspace& workspace() { return m_workspace; }
    /// Each first asks what to do with unsaved repairs.
    void openPaths(const QStringList& paths);
    void openSample(Sample sample);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    // Panels.cpp
    void buildViews();
    void buildPanels();
    void followProblem();
    void showLinks();
    /// Gives the room of a panel with nothing to show to the views.
    void fitPanels();
    void resetLayout();

    // MainWindow.cpp
    void buildToolBar();
    void buildStatusBar();
    QWidget* makeBanner();
    void followWorkspace();
    void showDocument();
    void showFailure(const QString& message);
    /// False if the user would rather stay.
    bool mayLeaveRepairs();
    /// Asks for a name only the first time, unless `asksForName`.
    bool saveRepairs(bool asksForName = false);
    void loadRepairs();

    // Menus.cpp
    QAction* addCommand(QMenu* menu, const char* name, const QString& text, const QList<QKeySequence>& keys,
                        const std::function<void()>& run, bool needsDocument = true);
    QList<QAction*> buildFileMenu();
    void buildEditMenus();
    void buildViewMenu();
    void buildHelpMenu();

    Workspace m_workspace;
    RepairActions m_repairs{m_workspace, this};
    QStackedWidget* m_pages = nullptr;
    TimelineView* m_timeline = nullptr;
    LinksView* m_links = nullptr;
    QTabWidget* m_traceTabs = nullptr;
    DagView* m_dag = nullptr;
    ProblemsPanel* m_problems = nullptr;
    OperatorPanel* m_operators = nullptr;
    QTabWidget* m_tabs = nullptr;
    QComboBox* m_rank = nullptr;
    QLineEdit* m_search = nullptr;
    QLabel* m_counts = nullptr;
    QList<QDockWidget*> m_docks;
    QList<QAction*> m_documentActions;
    QStringList m_opening;
    QString m_repairsName; ///< Where the repairs of this document were last saved.
    int m_panelHeight = 0; ///< To return to, while the panels are folded.
    bool m_showsDocument = false;
};

} // namespace tracemend
