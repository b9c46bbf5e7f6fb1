#pragma once

#include "views/workspace/Workspace.h"

#include <QTableWidget>

namespace tracemend {

/// The loop of the selected deadlock, with a column for each rank. A click selects that op. Hidden for other problems.
class DeadlockTable : public QTableWidget {
public:
    explicit DeadlockTable(Workspace& workspace);

private:
    void showLoop(const Problem* problem);

    std::vector<std::pair<int, OpIndex>> m_steps;
};

} // namespace tracemend
