#include "views/common/PagedModel.h"

#include <QHeaderView>
#include <QTreeView>

namespace tracemend {
namespace {

constexpr std::size_t pageSize = 1000;

} // namespace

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
    endResetModel();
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
    return index.isValid() ? m_cell(static_cast<std::size_t>(index.row()), index.column(), role) : QVariant();
}

bool PagedModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !(flags(index) & Qt::ItemIsUserCheckable))
        return false;
    m_toggled(static_cast<std::size_t>(index.row()), value.toInt() == Qt::Checked);
    return true;
}

Qt::ItemFlags PagedModel::flags(const QModelIndex& index) const
{
    return QAbstractTableModel::flags(index) |
           (m_toggled && index.column() == 0 ? Qt::ItemIsUserCheckable : Qt::NoItemFlags);
}

QVariant PagedModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? QVariant(m_headers.value(section)) : QVariant();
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

QTreeView* makeTable(QAbstractItemModel* model, const char* objectName, int wideColumn, bool fits)
{
    auto* view = new QTreeView;
    view->setObjectName(objectName);
    view->setModel(model);
    view->setRootIsDecorated(false);
    view->setUniformRowHeights(true);
    view->setAllColumnsShowFocus(true);
    view->setEditTriggers(QAbstractItemView::NoEditTriggers);
    view->setMinimumHeight(44);
    view->header()->setStretchLastSection(false);
    view->header()->setDefaultSectionSize(view->fontMetrics().horizontalAdvance("00000000000"));
    view->header()->setResizeContentsPrecision(30);
    view->header()->setSectionResizeMode(fits ? QHeaderView::ResizeToContents : QHeaderView::Interactive);
    view->header()->setSectionResizeMode(wideColumn, QHeaderView::Stretch);
    return view;
}

} // namespace tracemend
