#pragma once

#include "views/workspace/Workspace.h"

class QWidget;

namespace tracemend {

/// Each transfer of the current rank, with who came last and how long this rank waited. A click selects its op.
QWidget* makeCollectivesPanel(Workspace& workspace);

} // namespace tracemend
