#include "views/welcome/WelcomePage.h"

#include "views/common/Look.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QSettings>

namespace tracemend {

WelcomePage::WelcomePage(const QList<QAction*>& ways)
{
    auto* column = new QWidget;
    column->setFixedWidth(640);
    auto* layout = new QVBoxLayout(column);
    layout->setSpacing(12);
    QLabel* title = look::plainLabel("Tracemend", true);
    QFont large = title->font();
    large.setPointSizeF(large.pointSizeF() * 2.2);
    title->setFont(large);
    layout->addWidget(title);
    layout->addWidget(look::plainLabel(tr("Open a PyTorch execution trace with its Kineto trace, see why they do not "
                                          "link, repair them and export a Chakra ET. "
                                          "Drop files or a folder here: any number of ranks, plain or gzip. Linked "
                                          "JSON, an ET or either trace alone will do too.")));
    auto* buttons = new QHBoxLayout;
    for (QAction* way : ways) {
        auto* button = new QPushButton(way->text());
        button->setObjectName(way->objectName() + "Button");
        button->setMinimumHeight(36);
        connect(button, &QPushButton::clicked, way, &QAction::trigger);
        buttons->addWidget(button);
    }
    layout->addLayout(buttons);
    if (!recent().isEmpty()) {
        auto* list = new QListWidget;
        list->setTextElideMode(Qt::ElideMiddle);
        list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        list->setMaximumHeight(180);
        for (const QStringList& paths : recent())
            (new QListWidgetItem(paths.join(", "), list))->setData(Qt::UserRole, paths);
        connect(list, &QListWidget::itemActivated, this,
                [this](const QListWidgetItem* item) { Q_EMIT chosen(item->data(Qt::UserRole).toStringList()); });
        layout->addWidget(look::plainLabel(tr("Recent"), true));
        layout->addWidget(list);
    }
    (new QVBoxLayout(this))->addWidget(column, 0, Qt::AlignCenter);
}

QList<QStringList> WelcomePage::recent()
{
    QList<QStringList> lists;
    for (const QVariant& entry : QSettings().value("recent").toList())
        lists << entry.toStringList();
    return lists;
}

void WelcomePage::remember(const QStringList& paths)
{
    constexpr qsizetype mostRecent = 8;
    QVariantList entries{QVariant(paths)};
    for (const QStringList& earlier : recent()) {
        if (earlier != paths && entries.size() < mostRecent)
            entries << QVariant(earlier);
    }
    QSettings().setValue("recent", entries);
}

} // namespace tracemend
