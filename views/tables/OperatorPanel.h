#pragma once

#include "core/present/OpTable.h"
#include "views/common/Tables.h"
#include "views/workspace/Workspace.h"

#include "views/tables/TotalsTable.h"
#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;

namespace tracemend {

class RepairActions;

/// The sortable table of ops, one by one or by name. It is also the result list of a search, and the list of a
/// problem's members.
class OperatorPanel : public QWidget {
    Q_OBJECT

public:
    OperatorPanel(Workspace& workspace, RepairActions& repairs);

    void setSearch(const QString& text);
    /// After the last result of a rank, this goes on to the next rank that has any.
    void selectNextResult();
    void showProblemMembers();
    void saveCsv(const QString& fileName);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QLayout* makeBar();
    void watch(QTreeView* view);
    QTreeView* shownView() const;
    void refresh();
    void showOps(const ScenePtr& scene);

    void listRanks();
    void selectRows();
    /// For a rule: the name of the selected op where names are listed, and else what the search matches.
    std::string pattern() const;

    Workspace& m_workspace;
    RepairActions& m_repairs;
    PagedModel* m_opModel;
    QTreeView* m_opView;
    PagedModel* m_nameModel;
    QTreeView* m_nameView;
    QComboBox* m_scope;
    QCheckBox* m_grouped;
    QCheckBox* m_byShape;
    QLabel* m_count;
    QComboBox* m_ranks; ///< Those in which the search finds something.
    OpQuery m_query;
    ScenePtr m_shown;
    OpList m_rows;
    std::shared_ptr<const std::vector<CallIndex>> m_calls; ///< Those that the search finds follow the ops.
    NameTotals m_totals;
    bool m_startsAtFirst = false; ///< The search has just gone on to this rank.
    Worker m_worker;
    Worker m_writer;
};

} // namespace tracemend
