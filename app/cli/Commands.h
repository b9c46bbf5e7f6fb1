#pragma once

#include "core/job/Job.h"

#include <iosfwd>

/// What each command of tracemend-cli does. Each returns the exit status, or throws Failure for status 2.
namespace tracemend::cli {

enum ExitStatus : int { Done = 0, ErrorsRemain = 1, Unusable = 2 };

struct Console {
    std::ostream& out;
    std::ostream& err;
    Progress& progress;
};

struct JobArguments {
    std::vector<std::string> inputs;
    std::string prefix;
    std::string traceFolder;
    std::string target = "chakra";
    std::string host = "keep";
    std::string annotation;
    std::string iterations;
    std::string fix;
    std::string repairs;
    std::string saveRepairs;
    std::string report;
    std::vector<std::string> communication;
    std::vector<std::string> scale;
    int rank = -1;
    int worldSize = 0;
    int repeat = 1;
    int gpusPerNode = 0;
    bool fillRanks = false;
    bool whole = false;
    bool json = false;
    bool verbose = false;
    bool prefixIsFile = false;
};

/// `check`; or `export` if there is a prefix, and `trim` if there is a folder for traces.
int checkOrExport(const JobArguments& arguments, Console& console);
int listCollectives(const JobArguments& arguments, Console& console);
/// `other` has what differs on the second side.
int diff(const JobArguments& arguments, const JobArguments& other, Console& console);
int dump(const JobArguments& arguments, bool byCorrelation, const std::string& id, Console& console);

/// The stand-ins for Chakra's Python tools.
int link(const JobArguments& arguments, Console& console);
int convert(JobArguments arguments, Console& console);
int jsonize(const Path& input, const Path& output, Console& console);
int visualize(const Path& input, const Path& output, Console& console);

/// Parses the arguments, which do not include the program's name, and runs the command.
int run(std::vector<std::string> arguments, Console& console);

} // namespace tracemend::cli
