#pragma once

#include "views/workspace/Workspace.h"

#include <QWidget>

class QLabel;
class QListWidget;
class QTreeWidget;

namespace tracemend {

/// What is known of an input while it is being read: its files, their ranks, and the iterations found so far.
class LoadingPage : public QWidget {
    Q_OBJECT

public:
    explicit LoadingPage(Workspace& workspace);

private:
    void listFiles(const Inputs& inputs);
    void addIterations();

    Workspace& m_workspace;
    QLabel* m_title;
    QTreeWidget* m_files;
    QListWidget* m_iterations;
};

} // namespace tracemend
