#include "app/cli/Commands.h"

#include "core/base/Parallel.h"
#include "core/sample/Samples.h"

#include "CaptureScript.h"
#include "core/base/Format.h"
#include "core/base/Text.h"
#include "core/target/Repeat.h"

#include <CLI/CLI.hpp>

namespace tracemend::cli {
namespace {

/// CLI11 would read a number with a leading zero as octal.
std::string asDecimal(const std::string& text)
{
    return text.empty() ? text : text.substr(std::min(text.find_first_not_of('0'), text.size() - 1));
}

std::string isNotEmpty(const std::string& text)
{
    return text.empty() ? "must not be empty" : "";
}

/// CLI11 reads `[a,b]` as a list, so a file of such a name gets another spelling.
void protectBrackets(std::vector<std::string>& arguments)
{
    for (std::size_t at = 1; at < arguments.size(); ++at) {
        std::string& argument = arguments[at];
        std::error_code error;
        if (argument.starts_with('[') && argument.ends_with(']') && arguments[at - 1] != "--annotation" &&
            std::filesystem::exists(argument, error))
            argument.insert(0, "./");
        else if (argument.starts_with("--") && argument.find('=') == argument.size() - 1)
            throw Failure(printable(argument) + " must not be empty");
    }
}

class Parser {
public:
    explicit Parser(Console& console) : m_console(console)
    {
        m_app.set_version_flag("--version", "tracemend-cli " TRACEMEND_VERSION);
        m_app.require_subcommand(1);
        m_app.footer("Exit status: 0 done, 1 errors remain, 2 unusable input or a wrong call.");
        addCheckAndExport();
        addCollectives();
        addDiff();
        addDump();
        addLink();
        addConvert();
        addEtTool("jsonize", "Write an ET as JSON, like chakra_jsonizer", jsonize);
        addEtTool("visualize", "Write an ET as .dot, .pdf or .graphml, like chakra_visualizer", visualize);
        addHelpers();
    }

    int run(std::vector<std::string> arguments)
    {
        protectBrackets(arguments);
        std::ranges::reverse(arguments);
        try {
            m_app.parse(arguments);
        } catch (const CLI::ParseError& error) {
            return m_app.exit(error, m_console.out, m_console.err) == 0 ? Done : Unusable;
        }
        if (m_threads != 0)
            setThreadCount(m_threads);
        return m_command();
    }

private:
    CLI::App& add(const char* name, const char* description, const std::function<int()>& command)
    {
        return *m_app.add_subcommand(name, description)->callback([this, command] { m_command = command; });
    }

    void addInputOptions(CLI::App& command)
    {
        command.add_option("inputs", m_job.inputs, "Traces or folders of them, plain or gzip, in any order")
            ->required()
            ->type_name("INPUT");
        addRank(command, "--rank", m_job.rank, "Only this rank, with no checks between ranks");
        command.add_option("--repairs", m_job.repairs, "Replay a saved list of repairs")
            ->check(isNotEmpty)
            ->type_name("FILE");
        command.add_option("--communication", m_job.communication, "The ops that match communicate; may be repeated")
            ->allow_extra_args(false)
            ->type_name("SELECTOR=TYPE[,bytes=N][,group=NAME]");
        command.add_option("--scale", m_job.scale, "The ops that match take FACTOR times as long; may be repeated")
            ->allow_extra_args(false)
            ->type_name("SELECTOR=FACTOR");
        addThreads(command);
    }

    void addThreads(CLI::App& command)
    {
        command.add_option("--threads", m_threads, "How many threads to use; by default, all cores")
            ->check(CLI::Range(1, 1024).description(""))
            ->type_name("N");
    }

    static void addRank(CLI::App& command, const char* name, int& rank, const char* description)
    {
        command.add_option(name, rank, description)
            ->transform(asDecimal)
            ->check(CLI::NonNegativeNumber.description(""))
            ->type_name("N");
    }

    void addWhole(CLI::App& command)
    {
        command.add_flag("--whole", m_job.whole, "Read and check the whole capture, although --iterations needs less");
    }

    void addFix(CLI::App& command)
    {
        command.add_option("--fix", m_job.fix, "Apply each problem's suggested repair")->check(CLI::IsMember({"auto"}));
    }

    void addTrim(CLI::App& command)
    {
        command.add_option("--annotation", m_job.annotation, "What marks an iteration, by prefix")
            ->check(isNotEmpty)
            ->type_name("NAME");
        command.add_option("--iterations", m_job.iterations, "Keep these, counted from 0 as check lists them")
            ->check(isNotEmpty)
            ->type_name("N|A-B");
    }

    /// Traces cannot hold any of this, so `trim` does not take these.
    void addTarget(CLI::App& command)
    {
        command.add_option("--target", m_job.target, "Who will read the ETs")
            ->check(CLI::IsMember({"chakra", "astra-sim"}));
        command.add_option("--host", m_job.host, "Keep the host's nodes, or export the device's alone")
            ->check(CLI::IsMember({"keep", "drop"}));
        command.add_option("--world-size", m_job.worldSize, "Export a data-parallel job for this many ranks")
            ->transform(asDecimal)
            ->check(CLI::Range(2, 1 << 20).description(""))
            ->type_name("N");
        command.add_flag("--fill-ranks", m_job.fillRanks, "Fill absent ranks with marked copies of the first");
        command
            .add_option("--repeat", m_job.repeat, "Export the kept iterations this many times, as a run would go on")
            ->transform(asDecimal)
            ->check(CLI::Range(1, mostRepetitions).description(""))
            ->type_name("N");
        command.add_option("--gpus-per-node", m_job.gpusPerNode, "For ASTRA-sim: a network of two levels")
            ->transform(asDecimal)
            ->check(CLI::Range(1, 1 << 20).description(""))
            ->type_name("N");
    }

    void addCheckAndExport()
    {
        const auto command = [this] { return checkOrExport(m_job, m_console); };

        CLI::App& check = add("check", "Link the traces and report their problems", command);
        CLI::App& exporter = add("export", "Write a Chakra ET for each rank", command);
        exporter
            .add_option("-o,--output", m_job.prefix, "Writes PREFIX.<rank>.et; one that ends in .et is the file itself")
            ->required()
            ->check(isNotEmpty)
            ->type_name("PREFIX");

        CLI::App& trimmer = add("trim", "Write the host and device traces again, repaired and trimmed", command);
        trimmer.add_option("-o,--output", m_job.traceFolder, "Writes host.<rank>.json and device.<rank>.json there")
            ->required()
            ->check(isNotEmpty)
            ->type_name("FOLDER");
        addTarget(check);
        addTarget(exporter);
        for (CLI::App* each : {&check, &exporter, &trimmer}) {
            addInputOptions(*each);
            addFix(*each);
            addTrim(*each);
            each->add_option("--save-repairs", m_job.saveRepairs, "Save the repairs that were applied")
                ->check(isNotEmpty)
                ->type_name("FILE");
            each->add_option("--report", m_job.report, "Write the report as JSON")
                ->check(isNotEmpty)
                ->type_name("FILE");
            addWhole(*each);
            each->add_flag("--json", m_job.json, "Print the report as JSON");
            each->add_flag("--verbose", m_job.verbose, "List each rank, problem and repair in full");
        }
    }

    void addCollectives()
    {
        CLI::App& command = add("collectives", "List each transfer, with who waited for whom",
                                [this] { return listCollectives(m_job, m_console); });
        addInputOptions(command);
        addFix(command);
        addTrim(command);
        command.add_flag("--json", m_job.json, "Print the list as JSON");
    }

    void addDiff()
    {
        CLI::App& command = add("diff", "Compare one step of two runs, two ranks or two iterations", [this] {
            m_job.inputs = {m_first};
            if (!m_second.empty())
                m_other.inputs = {m_second};
            return diff(m_job, m_other, m_console);
        });
        command.add_option("A", m_first, "A trace, or a folder of them")->required()->type_name("INPUT");
        command.add_option("B", m_second, "The other; without it, A is compared with itself")->type_name("INPUT");
        addRank(command, "--rank", m_job.rank, "Only this rank; by default, the mean of all");
        addRank(command, "--with-rank", m_other.rank, "The rank on the second side; by default, the first side's");
        addTrim(command);
        command
            .add_option("--with-iterations", m_other.iterations,
                        "Those on the second side; by default, the first side's")
            ->check(isNotEmpty)
            ->type_name("N|A-B");
        addFix(command);
        addWhole(command);
        addThreads(command);
        command.add_flag("--json", m_job.json, "Print the comparison as JSON");
        command.add_flag("--verbose", m_job.verbose, "List every operator");
    }

    void addDump()
    {
        CLI::App& command = add("dump", "Print everything about one operator or device op, as JSON", [this] {
            return dump(m_job, m_first.empty(), m_first.empty() ? m_second : m_first, m_console);
        });
        addInputOptions(command);
        CLI::Option_group& which = *command.add_option_group("Which");
        which.add_option("--host-id", m_first, "An operator's id in the host trace, the linked trace or the ET")
            ->type_name("N");
        which.add_option("--correlation", m_second, "A device op's correlation")->type_name("N");
        which.require_option(1);
    }

    void addLink()
    {
        CLI::App& command = add("link", "Write linked JSON, like chakra_trace_link or PARAM's trace_link.py", [this] {
            m_job.inputs = {m_first, m_second};
            if (m_job.prefix.empty()) // where PARAM's tool puts it
                m_job.prefix = m_first.substr(0, m_first.rfind(".json")) + "_plus.json";
            return link(m_job, m_console);
        });
        command.add_option("--chakra-host-trace,--et-file,--pytorch-et-file", m_first, "The host trace")
            ->required()
            ->type_name("FILE");
        command.add_option("--chakra-device-trace,--kineto-file", m_second, "The device trace")
            ->required()
            ->type_name("FILE");
        command.add_option("--output-file", m_job.prefix, "By default, the host trace's name with _plus.json")
            ->type_name("FILE");
        command.add_option("--rank", m_job.rank, "The rank to record in the file")
            ->transform(asDecimal)
            ->check(CLI::Range(0, 1 << 20).description(""))
            ->type_name("N");
        command.add_option("--annotation", m_job.annotation, "What marks an iteration in the report; all are linked")
            ->type_name("NAME");
        command.add_option("--log-level", m_ignored, "Accepted, and has no effect")->type_name("LEVEL");
        command.add_flag("--exact-match")->description("Accepted; a match that the evidence contradicts is never made");
        addFix(command);
    }

    void addConvert()
    {
        CLI::App& command = add("convert", "Turn linked JSON into an ET, like chakra_converter", [this] {
            m_job.inputs = {m_first};
            return convert(m_job, m_console);
        });
        command.add_option("format", m_second, "What wrote the input")->required()->check(CLI::IsMember({"PyTorch"}));
        command.add_option("--input", m_first, "The linked JSON")->required()->type_name("FILE");
        command.add_option("--output", m_job.prefix, "The ET")->required()->type_name("FILE");
        command.add_option("--log-filename", m_job.report, "Write the report here, as JSON")->type_name("FILE");
        command.add_flag("--simulate")->description("Accepted; the graph is always replayed");
        addFix(command);
    }

    void addEtTool(const char* name, const char* description, int (*tool)(const Path&, const Path&, Console&))
    {
        CLI::App& command = add(name, description, [this, tool] { return tool(m_first, m_second, m_console); });
        command.add_option("--input_filename", m_first, "The ET")->required()->type_name("FILE");
        command.add_option("--output_filename", m_second, "What to write")->required()->type_name("FILE");
    }

    void addHelpers()
    {
        add("capture-script", "Print a Python module that records a pair which links cleanly", [this] {
            m_console.out << captureScript;
            return Done;
        });
        CLI::App& sample = add("sample", "Write a synthetic sample to try Tracemend on", [this] {
            writeSample(m_cycle ? Sample::Cycle : Sample::Capture, m_first);
            m_console.out << "Wrote the sample to " << printable(m_first) << '\n';
            return Done;
        });
        sample.add_option("folder", m_first, "Where to write it")->required()->type_name("FOLDER");
        sample.add_flag("--cycle", m_cycle, "Linked JSON with a cycle, in place of the two-rank capture");
    }

    Console& m_console;
    CLI::App m_app{"Links PyTorch host and device traces, explains and repairs what is wrong, and exports Chakra ETs.",
                   "tracemend-cli"};
    std::function<int()> m_command;
    JobArguments m_job;
    JobArguments m_other; ///< The second side of `diff`.
    std::string m_first;
    std::string m_second;
    std::string m_ignored;
    unsigned m_threads = 0;
    bool m_cycle = false;
};

} // namespace

int run(std::vector<std::string> arguments, Console& console)
{
    std::string failure;
    try {
        return Parser(console).run(std::move(arguments));
    } catch (const std::bad_alloc&) {
        failure = "out of memory; a job needs about a quarter of its largest rank's size";
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        failure = error.what();
    }
    console.progress.beginStage("");
    console.err << "tracemend-cli: " << failure << '\n';
    return Unusable;
}

} // namespace tracemend::cli
