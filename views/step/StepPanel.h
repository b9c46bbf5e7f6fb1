#pragma once

#include "views/workspace/Workspace.h"
#include <QWidget>

namespace tracemend {

/// Why the step takes its time: the verdict, and a bar for each rank whose parts lead to their ops.
QWidget* makeStepPanel(Workspace& workspace);

} // namespace tracemend
