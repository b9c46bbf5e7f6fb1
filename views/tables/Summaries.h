#pragma once

#include "views/workspace/Workspace.h"

class QWidget;

namespace tracemend {

/// Every repair, with a check box that switches it off.
QWidget* makeHistoryPanel(Workspace& workspace);
/// The books, the notes, and measured against replayed time for each rank and kept iteration.
QWidget* makeSummaryPanel(Workspace& workspace);

} // namespace tracemend
