#pragma once

#include "views/common/Tables.h"
#include "views/workspace/Workspace.h"

#include <QDialog>

class QLabel;
class QLineEdit;

namespace tracemend {

class ExportForm;

/// What to export and for whom, with what is exported and left out, the replay, whatever blocks it and the equivalent
/// command.
class ExportDialog : public QDialog {
    Q_OBJECT
public:
    ExportDialog(Workspace& workspace, QWidget* parent);

    void reject() override;

private:
    void refresh();
    void showDiagnostics(const JobDiagnostics& diagnostics);
    /// Runs the job without writing, where its export differs from the graph that the window shows.
    void preview();
    void start();
    void showResult(const JobResult& result, const Path& repairsPath);

    Workspace& m_workspace;
    ExportForm* m_form;
    PagedModel* m_countsModel;
    PagedModel* m_problemModel;
    QTreeView* m_problemView;
    Problems m_problems;
    QLabel* m_status;
    QLineEdit* m_command;
    QPushButton* m_export;
    QPushButton* m_details = nullptr;
    QString m_report; ///< Of the latest export.
    Worker m_previewer;
    Worker m_worker;
};

} // namespace tracemend
