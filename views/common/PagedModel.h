#pragma once

#include <QAbstractTableModel>
#include <QStringList>

#include "core/base/Types.h"
#include <functional>
#include <optional>
#include <vector>

namespace tracemend {

/// A cell as it is shown. One with a value is a figure: it stands at the right, and sorts by that value.
struct TableCell {
    QString text;
    std::optional<double> value;
    QString tip; ///< Without one, the text.

    static TableCell name(std::string_view utf8);
    static TableCell count(double count);
    /// Each is blank for 0.
    static TableCell time(Nanos duration);
    static TableCell change(Nanos change);
    static TableCell share(double share);
};

/// A table whose cells come from a function. It hands its rows to a view a page at a time, so a million of them
/// cost nothing until they are scrolled to.
class PagedModel : public QAbstractTableModel {
public:
    using Cell = std::function<QVariant(std::size_t row, int column, int role)>;

    PagedModel(QStringList headers, QObject* parent);

    void setRows(std::size_t count, Cell cell);
    /// The same for a table of names and figures, whose function gives a row's cells.
    void setTable(std::size_t count, std::function<std::vector<TableCell>(std::size_t row)> cellsOf);
    /// The row, as the function counts them, that a sorted table shows at a place.
    std::size_t sourceRow(int place) const;
    void clear() { setRows(0, {}); }
    /// Gives the first column check boxes, whose state is the cells' Qt::CheckStateRole.
    void setCheckable(std::function<void(std::size_t row, bool checked)> toggled) { m_toggled = std::move(toggled); }
    std::size_t total() const { return m_total; }
    /// The index of a row, which is fetched if need be.
    QModelIndex reach(std::size_t row);

    /// A negative column gives the order of the function again.
    void sort(int column, Qt::SortOrder order) override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    bool canFetchMore(const QModelIndex& parent) const override;
    void fetchMore(const QModelIndex& parent) override;

private:
    void findOrder();

    QStringList m_headers;
    Cell m_cell;
    std::function<void(std::size_t, bool)> m_toggled;
    std::size_t m_total = 0;
    int m_fetched = 0;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    std::vector<std::size_t> m_order; ///< Empty unless it is sorted.
};

} // namespace tracemend
