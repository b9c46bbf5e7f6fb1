#pragma once

#include "core/present/WhatIf.h"
#include "views/common/Tables.h"
#include "views/workspace/Workspace.h"
#include <QDoubleSpinBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace tracemend {

/// What would help: the step time under changes of speed. The chosen one is drawn against the measured run, and changes
/// no export until it is kept as a repair.
class WhatIfPanel : public QWidget {
    Q_OBJECT

public:
    explicit WhatIfPanel(Workspace& workspace);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QLayout* makeForm();
    /// Starts the list again if the document's figures have changed.
    void follow();
    void showList();
    /// Runs one whose step time is not known yet, and then the next.
    void completeList();
    void choose(std::size_t row);
    /// Nothing if the pattern is empty or wrong.
    std::optional<action::Scale> enteredScale() const;
    void countMatches();
    void addEntered();

    Workspace& m_workspace;
    PagedModel* m_model;
    QTreeView* m_view;
    QLineEdit* m_pattern;
    QDoubleSpinBox* m_factor;
    QLabel* m_matches;
    QPushButton* m_keep;
    std::vector<WhatIf> m_list; ///< The first row of the table is the run as it is, and these follow.
    std::vector<action::Scale> m_added;
    std::optional<std::pair<Repairs, std::optional<IterationRange>>> m_basis;
    std::size_t m_chosen = 0;
    Worker m_counter;
    Worker m_completer;
    Worker m_predictor;
};

} // namespace tracemend
