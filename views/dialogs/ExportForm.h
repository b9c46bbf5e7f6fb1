#pragma once

#include "views/workspace/Workspace.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLineEdit;
class QSpinBox;

namespace tracemend {

/// The choices of an export, as a job's options and as the equivalent command.
class ExportForm : public QWidget {
    Q_OBJECT
public:
    explicit ExportForm(Workspace& workspace);

    JobOptions options() const;
    /// Where the repairs must be saved, if they say more than the command's options can. Else empty.
    Path repairsPath() const;
    /// All that an export would write, but for the simulator's files.
    std::vector<Path> outputs() const;
    QString commandLine() const;
    /// Keeps the prefix for the next export. A choice that would leave work out is never kept.
    void remember() const;

Q_SIGNALS:
    void prefixChanged();
    void choiceChanged();

private:
    void setUpWorldSize();
    void setUpIterations();

    Workspace& m_workspace;
    QLineEdit* m_prefix;
    QComboBox* m_ranks;
    QCheckBox* m_trims;
    QSpinBox* m_first;
    QSpinBox* m_last;
    QSpinBox* m_worldSize;
    QComboBox* m_target;
    QCheckBox* m_dropHost;
};

} // namespace tracemend
