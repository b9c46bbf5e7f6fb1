#pragma once

#include "tests/core/support/Et.h"
#include "tests/core/support/Runs.h"
#include "tests/views/Driver.h"

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

#include <optional>

namespace tracemend {

/// Gives each test an empty folder and the default settings.
class WindowSuite : public QObject {
    Q_OBJECT

protected:
    QString path(const QString& name) const { return m_folder->filePath(name); }
    QByteArray contentOf(const QString& name) const
    {
        return QByteArray::fromStdString(test::readFile(path(name).toStdString()));
    }
    void open(Driver& user, const SyntheticRun& run) const
    {
        run.write(look::pathOf(path("run")));
        user.open(path("run"));
    }

private Q_SLOTS:
    void init()
    {
        m_folder.emplace();
        for (const char* variable : {"XDG_DATA_HOME", "XDG_CACHE_HOME"})
            qputenv(variable, m_folder->path().toUtf8());
        qunsetenv("TRACEMEND_LAYOUT_HELPER");
        QSettings().clear();
    }

private:
    std::optional<QTemporaryDir> m_folder;
};

} // namespace tracemend
