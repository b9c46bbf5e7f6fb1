#pragma once

#include <QAbstractTableModel>
#include <QStringList>

#include <functional>

class QTreeView;

namespace tracemend {

/// A table whose cells come from a function. It hands its rows to a view a page at a time, so a million of them
/// cost nothing until they are scrolled to.
class PagedModel : public QAbstractTableModel {
public:
    using Cell = std::function<QVariant(std::size_t row, int column, int role)>;

    PagedModel(QStringList headers, QObject* parent);

    void setRows(std::size_t count, Cell cell);
    void clear() { setRows(0, {}); }
    /// Gives the first column check boxes, whose state is the cells' Qt::CheckStateRole.
    void setCheckable(std::function<void(std::size_t row, bool checked)> toggled) { m_toggled = std::move(toggled); }
    std::size_t total() const { return m_total; }
    /// The index of a row, which is fetched if need be.
    QModelIndex reach(std::size_t row);

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    bool canFetchMore(const QModelIndex& parent) const override;
    void fetchMore(const QModelIndex& parent) override;

private:
    QStringList m_headers;
    Cell m_cell;
    std::function<void(std::size_t, bool)> m_toggled;
    std::size_t m_total = 0;
    int m_fetched = 0;
};

/// A flat view of a model, with one column that takes the spare width. With `fits`, the others fit their contents.
QTreeView* makeTable(QAbstractItemModel* model, const char* objectName, int wideColumn = 0, bool fits = true);

} // namespace tracemend
