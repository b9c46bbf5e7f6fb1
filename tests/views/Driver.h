#pragma once

#include "app/window/MainWindow.h"
#include "views/common/PagedModel.h"
#include "views/iterations/IterationStrip.h"
#include "views/timeline/TimelineView.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QLineEdit>
#include <QTest>
#include <QTreeView>

namespace tracemend {

/// A real window, used the way a person would: by clicks and keys, waiting for each result.
class Driver {
public:
    explicit Driver(QSize size = {1366, 768})
    {
        window.resize(size);
        window.show();
        activate();
    }

    MainWindow window;

    Workspace& workspace() { return window.workspace(); }
    const RankScene& scene() { return *workspace().scene(); }
    TimelineView& timeline() { return *find<TimelineView>("timeline"); }

    template <typename Widget>
    Widget* find(const char* name)
    {
        auto* widget = window.findChild<Widget*>(name);
        if (!widget)
            qFatal("the window has no %s", name);
        return widget;
    }

    void activate()
    {
        window.activateWindow();
        if (!QTest::qWaitForWindowActive(&window))
            qFatal("the window did not become active");
    }

    static void settle()
    {
        do {
            QTest::qWait(1);
            if (!QTest::qWaitFor(Worker::allIdle, 600'000))
                qFatal("the window did not come to rest");
            QTest::qWait(1);
        } while (!Worker::allIdle());
    }

    void open(const QString& path)
    {
        window.openPaths({path});
        settle();
    }
    void click(const char* button)
    {
        auto* widget = find<QAbstractButton>(button);
        if (!widget->isVisible() || !widget->isEnabled())
            qFatal("%s cannot be clicked", button);
        QTest::mouseClick(widget, Qt::LeftButton, {}, {8, widget->height() / 2});
        settle();
    }
    void clickRow(const char* table, int row)
    {
        auto* view = find<QTreeView>(table);
        const QModelIndex index = view->model()->index(row, 0);
        view->scrollTo(index);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, view->visualRect(index).center());
        settle();
    }
    void tickRow(const char* table, int row)
    {
        auto* view = find<QTreeView>(table);
        const QRect cell = view->visualRect(view->model()->index(row, 0));
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, {cell.left() + 10, cell.center().y()});
        settle();
    }

    QString cell(const char* table, int row, int column)
    {
        return find<QTreeView>(table)->model()->index(row, column).data().toString();
    }

    void clickOp(OpIndex op)
    {
        QTest::mouseClick(timeline().viewport(), Qt::LeftButton, {},
                          timeline().tracks().rectOf(workspace().rank(), op).center().toPoint());
        settle();
    }
    void clickIteration(Index iteration)
    {
        auto* strip = find<IterationStrip>("iterations");
        QTest::mouseClick(strip, Qt::LeftButton, {}, strip->cellRect(iteration).center().toPoint());
        settle();
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {})
    {
        activate();
        timeline().setFocus();
        QTest::keyClick(&timeline(), key, modifiers);
        settle();
    }

    /// The row of the first problem whose title has these words, or -1.
    int problemRow(std::string_view words)
    {
        const QAbstractItemModel& rows = *find<QTreeView>("problems")->model();
        const QModelIndexList found =
            rows.match(rows.index(0, 0), Qt::DisplayRole, QString::fromUtf8(words), 1, Qt::MatchContains);
        return found.value(0).row();
    }
    /// The nth op with this name, in the order of the file.
    OpIndex op(std::string_view name, int nth = 0)
    {
        for (OpIndex index{0}; index < scene().trace().ops.size(); ++index) {
            if (scene().model().state.name(index) == name && nth-- == 0)
                return index;
        }
        return none;
    }
};

/// Checks every table's model through all that a test does.
inline void watchModels(Driver& user)
{
    for (QAbstractTableModel* model : user.window.findChildren<QAbstractTableModel*>()) {
        if (dynamic_cast<PagedModel*>(model))
            new QAbstractItemModelTester(model, QAbstractItemModelTester::FailureReportingMode::QtTest, model);
    }
}

inline void exportTo(Driver& user, const QString& prefix)
{
    user.click("exportButton");
    watchModels(user);
    user.find<QLineEdit>("prefix")->setText(prefix);
    user.click("exportNow");
}

} // namespace tracemend
