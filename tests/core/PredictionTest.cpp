#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Cli.h"
#include "tests/core/support/Runs.h"

#include <fmt/format.h>

using namespace tracemend;
using namespace tracemend::test;

namespace {

enum class Style : std::uint8_t { Ddp, Fsdp, Pipeline, Graphs };

/// How many times as long things take.
struct Speeds {
    std::vector<double> kernels; ///< By rank.
    double branches = 1;
    double network = 1;
};

/// A synthetic program on several ranks. A transfer ends once its last rank has come and the data has moved.
class Cluster {
public:
    Cluster(Style style, int seed, bool syncEvents, Speeds speeds)
        : m_style(style), m_seed(seed), m_syncEvents(syncEvents), m_speeds(std::move(speeds)),
          m_size(static_cast<int>(m_speeds.kernels.size()))
    {
        // Each round settles at least one more transfer.
        for (std::map<std::string, Nanos> before{{"", 0}}; before != m_lastArrivals;) {
            before = m_lastArrivals;
            m_runs.clear();
            for (int rank = 0; rank < m_size; ++rank)
                play(rank);
        }
    }

    void write(const Scratch& folder) const
    {
        for (const SyntheticRun& run : m_runs)
            run.write(folder.path());
    }
    Nanos length() const
    {
        return std::ranges::max(m_runs, {}, &SyntheticRun::endTime).endTime() - SyntheticRun::startTime;
    }

private:
    static constexpr int layers = 3;

    SyntheticRun& run() { return m_runs.back(); }
    int rank() const { return static_cast<int>(m_runs.size()) - 1; }
    /// The same on every rank and in both runs.
    Nanos usualTime(const std::string& what) const
    {
        return Dice(m_seed * 1000 +
                    std::accumulate(what.begin(), what.end(), 0, [](int sum, char c) { return (sum * 31 + c) % 997; }))
            .between(200 * us, 3000 * us);
    }
    Nanos kernelTime(const std::string& what) const
    {
        return scaled(usualTime(what), m_speeds.kernels[m_runs.size() - 1]);
    }

    void compute(const std::string& what) { run().op("aten::mm", "gemm_" + what, kernelTime(what)); }

    void transfer(const std::string& what, const SyntheticRun::Transfer& transfer)
    {
        const Nanos start = SyntheticRun(run()).communicate({transfer}, 0).endOfStream(SyntheticRun::commStream);
        Nanos& lastArrival = m_lastArrivals[what];
        lastArrival = std::max(lastArrival, start);
        run().communicate({transfer}, lastArrival - start + scaled(usualTime(what), m_speeds.network));
    }

    void play(int number)
    {
        m_runs.emplace_back(SyntheticRun::Options{.rank = number, .worldSize = m_size, .syncEvents = m_syncEvents});
        run().begin("ProfilerStep#0");
        if (m_style == Style::Ddp)
            playDdp();
        else if (m_style == Style::Fsdp)
            playFsdp();
        else if (m_style == Style::Pipeline)
            playPipeline();
        else
            playGraphs();
        compute("optimizer");
        run().begin("aten::item").syncDevice().end().end();
    }

    void playDdp()
    {
        compute("forward");
        run().onThread(2).work(50 * us);
        for (int layer = 0; layer < layers; ++layer) {
            run().begin("autograd::engine::evaluate_function: MmBackward0");
            compute(fmt::format("backward{}", layer));
            transfer(fmt::format("bucket{}", layer), {"allreduce", 4096});
            run().end();
        }
        run().waitForCommunication().onThread(1).work(30 * us);
    }

    void playFsdp()
    {
        compute("embedding");
        transfer("gather0", {"_allgather_base", 4096});
        for (int layer = 0; layer < layers; ++layer) {
            run().waitForCommunication();
            compute(fmt::format("copy_out{}", layer));
            if (layer + 1 < layers)
                transfer(fmt::format("gather{}", layer + 1), {"_allgather_base", 4096});
            compute(fmt::format("layer{}", layer));
        }
        transfer("scatter", {"_reduce_scatter_base", 4096});
        compute("next_backward");
        run().waitForCommunication();
    }

    void playPipeline()
    {
        compute("warm_up");
        for (int batch = 0; batch < layers; ++batch) {
            if (rank() > 0) {
                transfer(fmt::format("batch{}to{}", batch, rank()), {"recv", 4096, "0", rank() - 1});
                run().waitForCommunication();
            }
            compute(fmt::format("stage{}batch{}", rank(), batch));
            if (rank() + 1 < m_size)
                transfer(fmt::format("batch{}to{}", batch, rank() + 1), {"send", 4096, "0", rank() + 1});
        }
    }

    void playGraphs()
    {
        for (int layer = 0; layer < layers; ++layer) {
            const std::string name = std::to_string(layer);
            run().launchGraph({{"gemm_fork", kernelTime("fork" + name)}, {"gemm_trunk", kernelTime("trunk" + name)}},
                              {"branch", scaled(usualTime("branch" + name), m_speeds.branches)});
            compute("after" + name);
            transfer("reduce" + name, {"allreduce", 4096});
            run().waitForCommunication();
        }
    }

    Style m_style;
    int m_seed;
    bool m_syncEvents;
    Speeds m_speeds;
    int m_size;
    std::vector<SyntheticRun> m_runs;
    std::map<std::string, Nanos> m_lastArrivals; ///< By transfer.
};

Speeds randomSpeeds(Dice& dice, int ranks)
{
    const auto factor = [&dice] { return std::pow(2.0, (dice.below(41) - 20) / 10.0); };
    Speeds speeds{{}, factor(), factor()};
    std::generate_n(std::back_inserter(speeds.kernels), ranks, factor);
    return speeds;
}

} // namespace

/// Each program runs twice, with speeds from a quarter to four times the usual. The first run must predict the second.
class PredictionTest : public QObject {
    Q_OBJECT

private slots:
    void aRunPredictsOneWithOtherSpeeds_data()
    {
        QTest::addColumn<int>("style");
        QTest::addColumn<bool>("syncEvents");
        int style = 0;
        for (const char* name : {"DDP", "FSDP", "pipeline", "graphs"}) {
            QTest::addRow("%s with sync events", name) << style << true;
            QTest::addRow("%s without", name) << style++ << false;
        }
    }

    void aRunPredictsOneWithOtherSpeeds()
    {
        QFETCH(const int, style);
        QFETCH(const bool, syncEvents);
        double worst = 0;
        for (int seed = 0; seed < 8; ++seed) {
            Dice dice(seed);
            const int ranks = 2 + dice.below(3);
            const Speeds first = randomSpeeds(dice, ranks);
            const Speeds second = randomSpeeds(dice, ranks);
            const Scratch folder;
            Cluster(static_cast<Style>(style), seed, syncEvents, first).write(folder);

            Strings arguments{folder.path(), "--scale", fmt::format("nccl*Kernel*={}", second.network / first.network),
                              "--scale", fmt::format("branch={}", second.branches / first.branches)};
            for (std::size_t rank = 0; rank < first.kernels.size(); ++rank)
                arguments.insert(arguments.end(), {"--scale", fmt::format("gemm_*@{}={}", rank,
                                                                          second.kernels[rank] / first.kernels[rank])});
            const auto predicted = check(arguments)["together"]["replayed_us"].get<double>();
            const double error =
                predicted / inMicros(Cluster(static_cast<Style>(style), seed, syncEvents, second).length()) - 1;
            QVERIFY2(std::abs(error) < 0.03, qPrintable(QString("seed %1 is off by %2").arg(seed).arg(error)));
            worst = std::max(worst, std::abs(error));
        }
        qInfo("the worst error is %.2f%%", 100 * worst);
    }
};

TRACEMEND_SUITE(PredictionTest)
#include "PredictionTest.moc"
