#pragma once

#include <QWidget>

class QAction;
class QListWidget;

namespace tracemend {

/// What the window shows while nothing is open: the ways to open something, and what was opened before.
class WelcomePage : public QWidget {
    Q_OBJECT
public:
    explicit WelcomePage(const QList<QAction*>& ways);

    static QList<QStringList> recent();
    static void remember(const QStringList& paths);

Q_SIGNALS:
    void chosen(const QStringList& paths);
};

} // namespace tracemend
