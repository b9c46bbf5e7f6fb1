#pragma once

#include "views/workspace/Workspace.h"

#include <QKeySequence>

class QAction;
class QMenu;

namespace tracemend {

/// Every repair of the selection, as actions that the menu bar, the context menus and the inspector share.
class RepairActions : public QObject {
    Q_OBJECT
public:
    RepairActions(Workspace& workspace, QWidget* window);

    /// Adds them all, or with `onlyEnabled` those that apply now.
    void addTo(QMenu& menu, bool onlyEnabled) const;
    void popUp(const QPoint& position, const QList<QAction*>& first = {}) const;

    /// Each asks the user to click the other op of its repair.
    void pickLauncher();
    void pickEvent();
    void pickParent();

    /// Asks for the type, size and group of the selected ops.
    void editCommunication();
    /// The same, or a factor for the time, for all ops whose names match a pattern.
    void makeCommunicationRule(const std::string& pattern);
    void makeScaleRule(const std::string& pattern);

private:
    using Test = std::function<bool(const Op&)>;

    void add(const char* name, const QString& text, const QKeySequence& key, Test applies,
             const std::function<void()>& run);
    void updateEnabled();
    enum class Side { Any, Host, Device };
    std::vector<OpIndex> targetsOn(Side side) const;
    template <typename Made>
    void applyToSelection(Side side);
    template <typename Made>
    void pickOther(const QString& prompt, std::vector<OpIndex> targets);
    void askAboutCycle(const QString& warning, const History::Steps& steps);
    void unlink();
    void addDependency();
    void removeDependency();
    void dropWithCalls();
    template <typename Dialog>
    Dialog* openDialog();

    Workspace& m_workspace;
    QWidget* m_window;
    std::vector<std::pair<QAction*, Test>> m_actions; ///< A null action is a separator.
    Worker m_worker;
};

} // namespace tracemend
