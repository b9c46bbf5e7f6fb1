#include "views/common/Tables.h"
#include <QHeaderView>

namespace tracemend {
namespace {

class FittedView : public QTreeView {
public:
    explicit FittedView(int wideColumn) : m_wideColumn(wideColumn) {}

    void reset() override
    {
        QTreeView::reset();
        fitColumns();
    }

protected:
    void resizeEvent(QResizeEvent* event) override
    {
        QTreeView::resizeEvent(event);
        fitColumns();
    }

private:
    void fitColumns()
    {
        if (m_wideColumn >= header()->count())
            return;
        const int padding = fontMetrics().averageCharWidth();
        const auto wanted = [&](int column) {
            return std::max(sizeHintForColumn(column) + 2 * padding,
                            header()->isHidden() ? 0 : header()->sectionSizeHint(column));
        };
        int room = viewport()->width();
        for (int column = 0; column < header()->count(); ++column) {
            if (column == m_wideColumn || isColumnHidden(column))
                continue;
            setColumnWidth(column, std::min(wanted(column), viewport()->width() / 2));
            room -= columnWidth(column);
        }
        const int widest = m_wideColumn + 1 == header()->count() ? room : std::min(wanted(m_wideColumn), 80 * padding);
        setColumnWidth(m_wideColumn, std::max(std::min(room, widest), std::min(wanted(m_wideColumn), 18 * padding)));
    }

    int m_wideColumn;
};

} // namespace

QTreeView* makeTable(QAbstractItemModel* model, const char* objectName, int wideColumn)
{
    auto* view = new FittedView(wideColumn);
    view->setObjectName(objectName);
    view->setModel(model);
    view->setRootIsDecorated(false);
    view->setUniformRowHeights(true);
    view->setAlternatingRowColors(true);
    view->setAllColumnsShowFocus(true);
    view->setEditTriggers(QAbstractItemView::NoEditTriggers);
    view->setMinimumHeight(44);
    view->header()->setStretchLastSection(false);
    view->header()->setResizeContentsPrecision(60);
    return view;
}

QTreeView* makeSortedTable(PagedModel* model, const char* objectName, int wideColumn)
{
    QTreeView* view = makeTable(model, objectName, wideColumn);
    view->header()->setSortIndicator(-1, Qt::AscendingOrder);
    view->header()->setSortIndicatorClearable(true);
    view->setSortingEnabled(true);
    return view;
}

void onRowChosen(QTreeView* view, const std::function<void(std::size_t row)>& choose)
{
    const auto chooseIndex = [view, choose](const QModelIndex& index) {
        if (index.isValid())
            choose(static_cast<const PagedModel*>(view->model())->sourceRow(index.row()));
    };
    QObject::connect(view->selectionModel(), &QItemSelectionModel::selectionChanged, view,
                     [chooseIndex](const QItemSelection& chosen) { chooseIndex(chosen.indexes().value(0)); });
    QObject::connect(view, &QTreeView::clicked, view, chooseIndex);
    QObject::connect(view, &QTreeView::activated, view, chooseIndex);
}

} // namespace tracemend
