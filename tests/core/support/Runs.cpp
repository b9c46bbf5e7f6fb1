#include "tests/core/support/Runs.h"

namespace tracemend::test {
namespace {

Json& recordsOf(Json& trace)
{
    return trace.at(trace.contains("nodes") ? "nodes" : "traceEvents");
}

class RandomProgram {
public:
    RandomProgram(int seed, Programs programs)
        : m_dice(seed), m_programs(programs),
          m_run({.worldSize = 2, .recordIds = seed % 2 == 0, .syncEvents = seed % 4 < 2})
    {
    }

    SyntheticRun play()
    {
        for (int step = 0; step < 3; ++step) {
            m_run.begin("ProfilerStep#" + std::to_string(step));
            actions(5 + m_dice.below(20));
            m_run.onThread(2).work(30 * us);
            for (int task = m_dice.below(4); task > 0; --task) {
                m_run.begin("autograd::engine::evaluate_function: MmBackward0");
                actions(1 + m_dice.below(4));
                m_run.end();
            }
            m_run.onThread(1).work(30 * us);
            actions(1 + m_dice.below(5));
            m_run.end();
        }
        return m_run;
    }

private:
    int stream() { return SyntheticRun::computeStream + std::max(0, m_dice.below(5) - 2); }
    Nanos duration() { return m_dice.between(500, m_dice.below(4) == 0 ? 900 * us : 40 * us); }

    void actions(int count)
    {
        int depth = 0;
        for (; count > 0; --count) {
            const int choice = m_dice.below(20);
            if (choice < 2) {
                m_run.begin("aten::outer" + std::to_string(m_dice.below(3)));
                ++depth;
            } else if (choice < 4 && depth > 0) {
                m_run.end();
                --depth;
            } else {
                leaf(choice);
            }
        }
        for (; depth > 0; --depth)
            m_run.end();
    }

    void leaf(int choice)
    {
        const int on = stream();
        const Nanos length = duration();
        switch (choice) {
        case 4:
            m_run.work(length);
            break;
        case 5:
            m_run.op("aten::view", length);
            break;
        case 6:
            m_run.begin("aten::record_stream").streamWait(on, stream()).end();
            break;
        case 7:
            m_run.begin("aten::item").syncStream(on).end();
            break;
        case 8:
            m_run.begin("aten::synchronize").syncDevice().end();
            break;
        case 9:
            m_run.communicate({{"allreduce", 4096}}, length);
            if (m_dice.below(2) == 0)
                m_run.waitForCommunication();
            break;
        case 10:
            m_run.begin("aten::copy_")
                .copy("copy" + std::to_string(m_copies++), length, m_dice.below(2) == 0, on)
                .end();
            break;
        case 11:
            m_run.communicate({{"send", 2000, "0", 1}, {"recv", 2000, "0", 1}}, length);
            break;
        case 12:
            if (m_programs == Programs::WithGloo)
                m_run.allReduceOnHost(4096, length, m_dice.below(2) == 0);
            break;
        default:
            m_run.op("aten::op" + std::to_string(choice), "kernel" + std::to_string(m_kernels++), length, on);
        }
    }

    Dice m_dice;
    Programs m_programs;
    SyntheticRun m_run;
    int m_kernels = 0;
    int m_copies = 0;
};

} // namespace

SyntheticRun simpleRun(int steps, SyntheticRun::Options options, int firstStep)
{
    SyntheticRun run(std::move(options));
    for (int step = firstStep; step < firstStep + steps; ++step) {
        run.begin("ProfilerStep#" + std::to_string(step));
        run.begin("aten::linear").op("aten::addmm", "gemm", 100 * us).end();
        run.op("aten::relu", "relu", 20 * us).op("aten::sum", "sum", 30 * us);
        run.begin("aten::item").syncStream().end().end();
    }
    return run;
}

SyntheticRun randomRun(int seed, Programs programs)
{
    return RandomProgram(seed, programs).play();
}

Json& recordNamed(Json& trace, std::string_view name, int nth)
{
    for (Json& record : recordsOf(trace)) {
        if (textOf(member(record, "name")) == name && nth-- == 0)
            return record;
    }
    throw std::runtime_error("the trace has too few records named " + std::string(name));
}

std::size_t eraseRecords(Json& trace, const std::function<bool(const Json&)>& unwanted)
{
    return std::erase_if(recordsOf(trace).get_ref<Json::array_t&>(), unwanted);
}

void loseLaunch(Json& deviceTrace, Json& kernel)
{
    const Json correlation = kernel["args"]["correlation"];
    kernel["args"].erase("External id");
    eraseRecords(deviceTrace, [&](const Json& event) {
        return member(event, "cat") != "kernel" &&
               (member(event, "id") == correlation || member(member(event, "args"), "correlation") == correlation);
    });
}

} // namespace tracemend::test
