#pragma once

#include "views/dag/DagCanvas.h"

class QComboBox;
class QSpinBox;

namespace tracemend {

class RepairActions;

/// Decides which part of the graph to show: a selected cycle, the selection's neighbourhood, or an iteration.
class DagView : public QWidget {
    Q_OBJECT
public:
    DagView(Workspace& workspace, RepairActions& repairs);

    DagCanvas& canvas() const { return *m_canvas; }
    void saveAs();

private:
    QWidget* makeToolBar();
    void refresh();
    void activate(Index box);
    void showMenu(const QPoint& position, Index arrow);

    Workspace& m_workspace;
    RepairActions& m_repairs;
    DagCanvas* m_canvas;
    QComboBox* m_mode = nullptr;
    QSpinBox* m_depth = nullptr;
    SubgraphRequest m_request;
    ScenePtr m_shown;
    SubgraphRequest::Mode m_shownMode = SubgraphRequest::Mode::Structure;
    bool m_reachesFurther = false; ///< The user has asked for more than fits.
    Worker m_worker;
};

} // namespace tracemend
