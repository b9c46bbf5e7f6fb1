#pragma once

#include "views/workspace/Workspace.h"

class QWidget;

namespace tracemend {

/// Writes the repaired and trimmed traces into a folder, behind a dialog that can cancel it. It asks before it replaces
/// files.
void saveTrimmedTraces(Workspace& workspace, const Path& folder, QWidget* parent);

} // namespace tracemend
