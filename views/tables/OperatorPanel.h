#pragma once

#include "views/common/PagedModel.h"
#include "views/workspace/Workspace.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace tracemend {

/// The sortable table of ops. It is also the result list of a search, and the list of a problem's members.
class OperatorPanel : public QWidget {
    Q_OBJECT
public:
    explicit OperatorPanel(Workspace& workspace);

    void setSearch(const QString& text);
    void selectNextResult();
    void showProblemMembers();
    void saveCsv(const QString& fileName);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    Workspace& m_workspace;
    PagedModel* m_model;
    QTreeView* m_view;
    QComboBox* m_scope;
    QLabel* m_count;
    OpQuery m_query;
    ScenePtr m_shown;
    OpList m_rows;
    Worker m_worker;
    Worker m_writer;
};

} // namespace tracemend
