#pragma once

#include "views/common/PagedModel.h"
#include "views/workspace/Workspace.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace tracemend {

/// What to export and for whom, with what is exported and left out, the replay, whatever blocks it and the equivalent
/// command.
class ExportDialog : public QDialog {
    Q_OBJECT
public:
    ExportDialog(Workspace& workspace, QWidget* parent);

    void reject() override;

private:
    QFormLayout* makeForm();
    JobOptions options() const;
    /// Whether the repairs say more than the command line's options can.
    bool needsRepairsFile() const;
    QString repairsFileName() const;
    QString commandLine() const;
    void refresh();
    void showDiagnostics(const JobDiagnostics& diagnostics);
    /// Adds what the simulator will make of the ranks that are in memory. The export does so for all.
    void predict(const JobDiagnostics& diagnostics);
    void confirm();
    void start();
    void showResult(const JobResult& result, const Path& repairsPath);

    Workspace& m_workspace;
    QLineEdit* m_prefix;
    QComboBox* m_ranks;
    QCheckBox* m_trims;
    QSpinBox* m_first;
    QSpinBox* m_last;
    QSpinBox* m_worldSize;
    QComboBox* m_target;
    QCheckBox* m_dropHost;
    PagedModel* m_countsModel;
    PagedModel* m_problemModel;
    QTreeView* m_problemView;
    Problems m_problems;
    QLabel* m_status;
    QLineEdit* m_command;
    QPushButton* m_export;
    Worker m_predictor;
    Worker m_worker;
};

} // namespace tracemend
