#include "views/common/PagedModel.h"

#include "core/base/Format.h"
#include "views/common/Look.h"
#include <numeric>

namespace tracemend {
namespace {

constexpr std::size_t pageSize = 1000;
constexpr int valueRole = Qt::UserRole + 1;

} // namespace

TableCell TableCell::name(std::string_view utf8)
{
    return {look::text(shortened(utf8, 300))};
}

TableCell TableCell::count(double count)
{
    const bool isWhole = count == std::floor(count);
    return {isWhole ? look::text(grouped(static_cast<std::uint64_t>(count))) : QString::number(count, 'f', 1), count};
}

TableCell TableCell::time(Nanos duration)
{
    return {duration == 0 ? QString() : look::text(durationText(duration)), static_cast<double>(duration)};
}

TableCell TableCell::change(Nanos change)
{
    return {look::text(changeText(change)), static_cast<double>(change)};
}

TableCell TableCell::share(double share)
{
    return {share == 0 ? QString() : QString::asprintf("%.1f%%", 100 * share), share};
}

PagedModel::PagedModel(QStringList headers, QObject* parent)
    : QAbstractTableModel(parent), m_headers(std::move(headers))
{
}

void PagedModel::setRows(std::size_t count, Cell cell)
{
    beginResetModel();
    m_cell = std::move(cell);
    m_total = count;
    m_fetched = static_cast<int>(std::min(count, pageSize));
    findOrder();
    endResetModel();
}

void PagedModel::setTable(std::size_t count, std::function<std::vector<TableCell>(std::size_t row)> cellsOf)
{
    setRows(count, [cellsOf = std::move(cellsOf)](std::size_t row, int column, int role) {
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole && role != Qt::TextAlignmentRole && role != valueRole)
            return QVariant();
        const TableCell cell = cellsOf(row).at(static_cast<std::size_t>(column));
        if (role == Qt::DisplayRole)
            return QVariant(cell.text);
        if (role == Qt::ToolTipRole)
            return QVariant(look::plainTip(cell.tip.isEmpty() ? cell.text : cell.tip));
        if (!cell.value)
            return QVariant();
        return role == valueRole ? QVariant(*cell.value)
                                 : QVariant(Qt::Alignment(Qt::AlignRight | Qt::AlignVCenter).toInt());
    });
}

std::size_t PagedModel::sourceRow(int place) const
{
    return m_order.empty() ? static_cast<std::size_t>(place) : m_order[static_cast<std::size_t>(place)];
}

void PagedModel::sort(int column, Qt::SortOrder order)
{
    m_sortColumn = column;
    m_sortOrder = order;
    setRows(m_total, m_cell);
}

void PagedModel::findOrder()
{
    m_order.resize(m_sortColumn < 0 ? 0 : m_total);
    std::iota(m_order.begin(), m_order.end(), 0);
    std::vector<std::pair<double, QString>> keys;
    keys.reserve(m_order.size());
    for (const std::size_t row : m_order)
        keys.emplace_back(m_cell(row, m_sortColumn, valueRole).toDouble(),
                          m_cell(row, m_sortColumn, Qt::DisplayRole).toString());
    std::ranges::stable_sort(m_order, [&](std::size_t a, std::size_t b) {
        return m_sortOrder == Qt::AscendingOrder ? keys[a] < keys[b] : keys[b] < keys[a];
    });
}

QModelIndex PagedModel::reach(std::size_t row)
{
    while (row >= static_cast<std::size_t>(m_fetched) && canFetchMore({}))
        fetchMore({});
    return index(static_cast<int>(row), 0);
}

int PagedModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : m_fetched;
}

int PagedModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_headers.size());
}

QVariant PagedModel::data(const QModelIndex& index, int role) const
{
    return index.isValid() ? m_cell(sourceRow(index.row()), index.column(), role) : QVariant();
}

bool PagedModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !(flags(index) & Qt::ItemIsUserCheckable))
        return false;
    m_toggled(sourceRow(index.row()), value.toInt() == Qt::Checked);
    return true;
}

Qt::ItemFlags PagedModel::flags(const QModelIndex& index) const
{
    return QAbstractTableModel::flags(index) |
           (m_toggled && index.column() == 0 ? Qt::ItemIsUserCheckable : Qt::NoItemFlags);
}

QVariant PagedModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::TextAlignmentRole)
        return m_total > 0 && section >= 0 && section < m_headers.size() ? m_cell(0, section, role) : QVariant();
    return role == Qt::DisplayRole ? QVariant(m_headers.value(section)) : QVariant();
}

bool PagedModel::canFetchMore(const QModelIndex& parent) const
{
    return !parent.isValid() && static_cast<std::size_t>(m_fetched) < m_total;
}

void PagedModel::fetchMore(const QModelIndex& parent)
{
    if (!canFetchMore(parent))
        return;
    const auto fetched = static_cast<int>(std::min(m_total, static_cast<std::size_t>(m_fetched) + pageSize));
    beginInsertRows({}, m_fetched, fetched - 1);
    m_fetched = fetched;
    endInsertRows();
}

} // namespace tracemend
