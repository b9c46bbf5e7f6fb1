#pragma once

#include "core/present/ProblemReport.h"
#include "views/common/Worker.h"
#include "views/dialogs/TextDialog.h"

class QSpinBox;

namespace tracemend {

/// Shows a problem's report part by part. Searching and saving take in all the parts.
class ReportDialog : public TextDialog {
    Q_OBJECT
public:
    /// It never saves over one of `inputs`.
    ReportDialog(ProblemReport report, std::vector<Path> inputs, QWidget* parent);

    void save(const QString& fileName);

private:
    void findBeyondEnd(const QString& wanted) override;
    void readPart(std::size_t number);
    void showPart(const ProblemReport::Part& part);

    const ProblemReport m_report;
    const std::vector<Path> m_inputs;
    QSpinBox* m_part;
    Worker m_reader;
    Worker m_writer;
};

} // namespace tracemend
