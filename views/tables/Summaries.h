#pragma once

#include "views/workspace/Workspace.h"

class QWidget;

namespace tracemend {

/// What is exported and left out, the notes, and measured against replayed time for each rank and kept iteration.
QWidget* makeSummaryPanel(Workspace& workspace);

} // namespace tracemend
