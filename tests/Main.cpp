#include "tests/Suites.h"

int main(int argc, char** argv)
{
    const QCoreApplication application(argc, argv);
    return tracemend::runSuites(QCoreApplication::arguments());
}
