#include "tests/core/support/Exports.h"

#include "core/trace/Comm.h"

#include <fmt/format.h>

namespace tracemend::test {

Exports::Exports(Strings arguments)
{
    const Scratch scratch;
    arguments.insert(arguments.begin(), {"export", "--json", "-o", scratch / "out"});
    report = runCli(arguments).json();
    for (const Json& rank : report["ranks"]) {
        const std::string path = scratch / fmt::format("out.{}.et", rank["rank"].get<int>());
        if (!std::filesystem::exists(path))
            throw Failure("nothing was exported: " + jsonText(problems()));
        ranks.push_back(Et::read(path));
    }
}

Strings Exports::problems() const
{
    Strings all = problemsOf(report);
    for (const Json& rank : report["ranks"])
        std::ranges::copy(problemsOf(rank), std::back_inserter(all));
    return all;
}

Strings Exports::communication(std::size_t rank) const
{
    Strings list;
    for (const ExportedNode& node : ranks.at(rank).nodes) {
        const std::string bytes = jsonText(node["comm_size"]);
        if (node.type == NodeType::Collective)
            list.push_back(fmt::format("{} {}", describe(node["comm_type"].get<CommType>()), bytes));
        else if (node.type == NodeType::Send || node.type == NodeType::Receive)
            list.push_back(fmt::format("{} {} {}>{}", node.type == NodeType::Send ? "send" : "recv", bytes,
                                       jsonText(node["comm_src"]), jsonText(node["comm_dst"])));
    }
    return list;
}

Strings filesOf(const std::string& folder, std::string_view prefix)
{
    Strings files;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().filename().string().starts_with(prefix))
            files.push_back(entry.path().string());
    }
    std::ranges::sort(files);
    return files;
}

} // namespace tracemend::test
