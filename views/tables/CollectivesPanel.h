#pragma once

#include "views/workspace/Workspace.h"

class QWidget;

namespace tracemend {

/// Each transfer, with who came last and a heat map of how long each rank waited. A click shows it on all its ranks.
QWidget* makeCollectivesPanel(Workspace& workspace);

} // namespace tracemend
