#pragma once

#include "views/common/Tables.h"
#include "views/inspector/FactTree.h"
#include "views/workspace/Workspace.h"

#include "views/tables/TotalsTable.h"
#include <QWidget>

class QLabel;
class QPushButton;
class QTabWidget;

namespace tracemend {

class RepairActions;

/// Everything about the selection: what it is and does, why a link failed and what could mend it, or totals.
class Inspector : public QWidget {
    Q_OBJECT
public:
    Inspector(Workspace& workspace, RepairActions& repairs);

private:
    enum Page : std::uint8_t { Advice, Details, Totals };

    QWidget* makeAdvicePage();
    void refresh();
    void showOp(const ScenePtr& scene, OpIndex op, const Json& dump, const LinkAdvice& advice, const Facts& facts);
    void showCall(const ScenePtr& scene, CallIndex call, const Facts& facts);
    void setTitle(const QString& title);
    void showMany(const ScenePtr& scene, std::size_t count, const NameTotals& totals);
    void showPages(std::initializer_list<Page> pages);
    void takeCandidate();

    Workspace& m_workspace;
    RepairActions& m_repairs;
    QLabel* m_title;
    QLabel* m_lookups;
    QPushButton* m_take;
    QTabWidget* m_pages;
    PagedModel* m_candidates;
    QTreeView* m_candidateView;
    FactTree* m_facts;
    PagedModel* m_totals;
    NameTotals m_listed;
    QString m_text; ///< What the copy button copies.
    ScenePtr m_shown;
    Worker m_worker;
};

} // namespace tracemend
