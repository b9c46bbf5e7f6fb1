#pragma once

#include "views/common/Tables.h"
#include "views/workspace/Workspace.h"

#include <QWidget>

namespace tracemend {

/// Every repair, with a check box that switches it off. Delete removes the one that is selected.
class HistoryPanel : public QWidget {
    Q_OBJECT

public:
    explicit HistoryPanel(Workspace& workspace);

Q_SIGNALS:
    void reviewRequested(std::size_t row);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void list();

    Workspace& m_workspace;
    PagedModel* m_model;
    QTreeView* m_view;
};

} // namespace tracemend
