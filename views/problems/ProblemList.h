#pragma once

#include "views/workspace/Workspace.h"
#include <QTreeWidget>

namespace tracemend {

/// "ranks 0-7"
QString placeOf(const std::vector<const Problem*>& problems);

/// The problems of all ranks, in which one problem of several ranks is one row that opens. Under them come those that
/// the check of a whole capture has found beyond the part that is open.
class ProblemList : public QTreeWidget {
    Q_OBJECT

public:
    explicit ProblemList(Workspace& workspace);

    /// The problem of the current row, on each rank that the row stands for. Empty if there is no such row.
    std::vector<const Problem*> chosen() const;

Q_SIGNALS:
    void chosenChanged();

private:
    struct Entry {
        std::vector<const Problem*> problems;
        std::size_t index = none; ///< Of the first, among the workspace's.
        Index iteration = none;   ///< For a finding: the first that has it.
    };

    void list();
    QTreeWidgetItem* addRow(QTreeWidgetItem* parent, Entry entry, const QString& where);
    void addProblems();
    void addFindings();
    const Entry* entryOf(const QTreeWidgetItem* item) const;
    void choose(const QTreeWidgetItem* item);
    void followSelection();

    Workspace& m_workspace;
    DocumentPtr m_document; ///< The entries point into this and the next.
    std::shared_ptr<const CaptureCheck> m_check;
    std::vector<Entry> m_entries;
    bool m_updating = false;
};

} // namespace tracemend
