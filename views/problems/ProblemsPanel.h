#pragma once

#include "views/common/PagedModel.h"
#include "views/workspace/Workspace.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace tracemend {

/// The problems of all ranks, and for the selected one its cause, its suggestion and the way to its members.
class ProblemsPanel : public QWidget {
    Q_OBJECT
public:
    explicit ProblemsPanel(Workspace& workspace);

    void applySuggestion();

Q_SIGNALS:
    void membersRequested();
    void reviewRequested(const tracemend::Repairs& repairs);
    void linksRequested();
    /// The ops of the problem are selected, for the user to say what they communicate.
    void communicationRequested();

private:
    void list();
    void describeSelected();
    void showReport();

    Workspace& m_workspace;
    PagedModel* m_model;
    QTreeView* m_view;
    QLabel* m_cause;
    QPushButton* m_apply;
    QPushButton* m_review;
    QPushButton* m_enter;
    QPushButton* m_links;
    QPushButton* m_next;
    QPushButton* m_members;
    QPushButton* m_report;
    bool m_updating = false;
};

} // namespace tracemend
