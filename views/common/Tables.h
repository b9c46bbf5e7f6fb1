#pragma once

#include "views/common/PagedModel.h"
#include <QTreeView>

namespace tracemend {

/// A flat view of a model, with banded rows. Its columns fit their contents. The wide one gives way where room is
/// short, and takes the spare room if it is the last.
QTreeView* makeTable(QAbstractItemModel* model, const char* objectName, int wideColumn = 0);

/// The same, and a click on a heading sorts by that column.
QTreeView* makeSortedTable(PagedModel* model, const char* objectName, int wideColumn = 0);

/// Calls `choose` with the model's own number of the row that the user clicks or moves to.
void onRowChosen(QTreeView* view, const std::function<void(std::size_t row)>& choose);

} // namespace tracemend
