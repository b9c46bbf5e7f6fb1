#include "tests/core/support/Cli.h"

#include "app/cli/Commands.h"
#include "core/base/OutputFile.h"
#include "core/base/Parallel.h"

#include <sstream>

namespace tracemend::test {

std::string Scratch::write(const std::string& name, std::string_view bytes) const
{
    writeFile(*this / name, bytes);
    return *this / name;
}

Json Outcome::json() const
{
    Json parsed = parseJson(out);
    if (parsed.is_null())
        throw std::runtime_error("no JSON was printed: " + out + err);
    return parsed;
}

Outcome runCli(Strings arguments)
{
    std::ostringstream out;
    std::ostringstream err;
    Progress progress;
    cli::Console console{out, err, progress};
    const int status = cli::run(std::move(arguments), console);
    setThreadCount(0);
    return {status, out.str(), err.str()};
}

Json check(Strings arguments)
{
    arguments.insert(arguments.begin(), {"check", "--json"});
    return runCli(std::move(arguments)).json();
}

std::string exportOne(Strings arguments)
{
    const Scratch scratch;
    arguments.insert(arguments.begin(), {"export", "-o", scratch / "out.et"});
    const Outcome outcome = runCli(std::move(arguments));
    if (outcome.status != cli::Done)
        throw std::runtime_error("the export failed: " + outcome.out + outcome.err);
    return readFile(scratch / "out.et");
}

Strings problemsOf(const Json& report)
{
    Strings problems;
    for (const Json& problem : report.at("problems"))
        problems.push_back(textOf(problem["kind"]) + ' ' + textOf(problem["count"]));
    return problems;
}

Json problemOf(const Json& report, const std::string& kind)
{
    for (const Json& problem : report.at("problems")) {
        if (problem["kind"] == kind)
            return problem;
    }
    throw std::runtime_error("no problem is " + kind + ": " + jsonText(report.at("problems")));
}

} // namespace tracemend::test
