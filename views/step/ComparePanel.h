#pragma once

#include "core/present/StepChoice.h"
#include "views/common/Tables.h"
#include "views/step/StepChart.h"
#include "views/workspace/Workspace.h"
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>

namespace tracemend {

/// What changed between two runs, two ranks or two iterations. The timeline draws B beside A.
class ComparePanel : public QWidget {
    Q_OBJECT

public:
    explicit ComparePanel(Workspace& workspace);

    /// Makes these traces side B.
    void openOther(const std::vector<Path>& paths);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Side {
        QComboBox* rank = nullptr;
        QSpinBox* iteration = nullptr;
        ChosenStep step;

        StepChoice choice() const;
        void offer(const Document& document);
    };

    QLayout* makeControls();
    void reset();
    void refresh();
    void showComparison(const Comparison& comparison);
    /// Draws B beside A, and selects the ops of a row on both sides unless its name is empty.
    void draw(const std::string& name);

    Workspace& m_workspace;
    std::array<Side, 2> m_sides;
    DocumentPtr m_other; ///< Null while B is of this run.
    QPushButton* m_run;
    QLabel* m_heading;
    StepChart* m_chart;
    Legend* m_legend;
    PagedModel* m_model;
    std::vector<Comparison::Row> m_rows;
    std::optional<Repairs> m_compared; ///< The repairs that the figures are under.
    Worker m_worker;
};

} // namespace tracemend
