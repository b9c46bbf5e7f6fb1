#include "tests/Suites.h"

#include <QApplication>
#include <QTemporaryDir>

int main(int argc, char** argv)
{
    // The settings are kept apart from the user's.
    const QTemporaryDir settings;
    qputenv("XDG_CONFIG_HOME", settings.path().toUtf8());
    const QApplication application(argc, argv);
    QCoreApplication::setOrganizationName("tracemend");
    return tracemend::runSuites(QCoreApplication::arguments());
}
