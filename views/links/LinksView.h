#pragma once

#include "core/present/RecordComparison.h"
#include "views/common/Worker.h"
#include "views/links/LinksCanvas.h"

class QLabel;
class QPushButton;
class QTreeWidget;

namespace tracemend {

class Legend;

/// The two traces as they were recorded, and below them the two records of the selected op side by side.
class LinksView : public QWidget {
    Q_OBJECT

public:
    explicit LinksView(Workspace& workspace);

    /// Goes to where the selected problem lies, once the traces have been mapped.
    void showProblem();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void goToProblem();
    void compareSelected();
    void showComparison(const RecordComparison& comparison);

    Workspace& m_workspace;
    QLabel* m_summary;
    QPushButton* m_parting;
    QPushButton* m_all;
    Legend* m_legend;
    LinksCanvas* m_canvas;
    QTreeWidget* m_records;
    ScenePtr m_shown;
    bool m_wantsProblem = false;
    Worker m_mapper;
    Worker m_comparer;
};

} // namespace tracemend
