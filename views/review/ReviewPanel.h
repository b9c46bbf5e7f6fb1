#pragma once

#include "views/common/Tables.h"
#include "views/workspace/Workspace.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace tracemend {

/// Lists what repairs change, with old and new values, while the views mark it. Parts can be unticked.
class ReviewPanel : public QWidget {
    Q_OBJECT

public:
    explicit ReviewPanel(Workspace& workspace);

    /// Repairs that have not been made yet.
    void reviewSuggestion(const Repairs& repairs);
    /// A row of the history.
    void reviewRepair(std::size_t row);
    /// The edges that the trim cuts.
    void reviewTrim();

private:
    void start(const QString& title, std::function<Review()> makeReview);
    void list();
    void updateButton();
    void apply();

    Workspace& m_workspace;
    QLabel* m_title;
    QLabel* m_remark;
    PagedModel* m_model;
    QTreeView* m_view;
    QPushButton* m_apply;
    std::set<std::size_t> m_unticked;
    bool m_isSuggestion = false;
    std::optional<std::size_t> m_row; ///< Of the history.
    Worker m_worker;
};

} // namespace tracemend
