#pragma once

#include "views/problems/ProblemList.h"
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

    /// On all the ranks that the current row stands for.
    void applySuggestion();
    /// One problem of many ranks counts once.
    int count() const { return m_view->topLevelItemCount(); }
    bool isEmpty() const { return count() == 0; }

Q_SIGNALS:
    void membersRequested();
    void reviewRequested(const tracemend::Repairs& repairs);
    void linksRequested();
    /// The ops of the problem are selected, for the user to say what they communicate.
    void communicationRequested();

private:
    QString textWithNoProblem() const;
    void describeSelected();
    void showReport();

    Workspace& m_workspace;
    ProblemList* m_view;
    QLabel* m_cause;
    QPushButton* m_apply;
    QPushButton* m_review;
    QPushButton* m_enter;
    QPushButton* m_links;
    QPushButton* m_next;
    QPushButton* m_members;
    QPushButton* m_report;
};

} // namespace tracemend
