#include "tests/fuzz/Readers.h"

#include <iostream>

int main(int argc, char** argv)
{
    if (argc != 2) {
        std::cerr << "usage: fuzz-seeds FOLDER\n";
        return 2;
    }
    tracemend::fuzz::writeSeeds(argv[1]);
}
