#include "views/inspector/FactTree.h"

#include "views/common/Look.h"

#include <QHeaderView>
#include <QSignalBlocker>

namespace tracemend {

FactTree::FactTree()
{
    setObjectName("facts");
    setColumnCount(2);
    setHeaderHidden(true);
    setIndentation(14);
    setUniformRowHeights(true);
    setHorizontalScrollMode(ScrollPerPixel);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setStretchLastSection(false);

    const auto follow = [this](const QTreeWidgetItem* item) {
        if (const QVariant op = item->data(0, Qt::UserRole); op.isValid())
            Q_EMIT opChosen(OpIndex(op.toUInt()));
    };
    connect(this, &QTreeWidget::itemClicked, this, follow);
    connect(this, &QTreeWidget::itemActivated, this, follow);
    const auto remember = [this](const QTreeWidgetItem* item) { m_opened[item->text(0)] = item->isExpanded(); };
    connect(this, &QTreeWidget::itemExpanded, this, remember);
    connect(this, &QTreeWidget::itemCollapsed, this, remember);
}

void FactTree::setFacts(const Facts& facts)
{
    const QSignalBlocker quiet(this);
    clear();
    addFacts(invisibleRootItem(), facts);
}

void FactTree::addFacts(QTreeWidgetItem* parent, const Facts& facts)
{
    for (const Fact& fact : facts) {
        auto* item = new QTreeWidgetItem(parent, {look::text(fact.label), look::text(fact.value)});
        item->setToolTip(1, look::plainTip(item->text(1)));
        if (fact.op != none) {
            QFont underlined = font();
            underlined.setUnderline(true);
            item->setFont(1, underlined);
            item->setForeground(1, palette().link());
            item->setData(0, Qt::UserRole, fact.op.value());
        }
        addFacts(item, fact.details);
        const auto chosen = m_opened.find(item->text(0));
        item->setExpanded(chosen == m_opened.end() ? fact.isOpen : chosen->second);
    }
}

} // namespace tracemend
