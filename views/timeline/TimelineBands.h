#pragma once

#include "views/workspace/Workspace.h"

namespace tracemend {

/// One track of one rank. Its markers lie in a strip above its rows.
struct TimelineBand {
    ScenePtr scene;
    TrackIndex track = none; ///< `none` for the ops with no valid time, and for the quiet threads.
    Nanos offset = 0;        ///< From its rank's clock to the current rank's.
    QString label;
    std::vector<const Row*> rows;
    const std::vector<Marker>* markers = nullptr;
    const OtherRun::Rank* other = nullptr; ///< If it is of the other run.
    QString run;                           ///< "measured" or "predicted", while there are two.
    bool foldsQuietThreads = false;        ///< It stands for them, and has no rows.
    bool pinned = false;
    bool collapsed = false;
    bool hasFrames = false;
    bool communicates = false;
    int top = 0; ///< Before scrolling.
    int height = 0;
    std::vector<int> rowTops; ///< From its own top. The last is where its rows end.

    int heightOfRow(std::size_t row) const { return rowTops[row + 1] - rowTops[row]; }
    /// The ranks of the other run have negative numbers.
    std::pair<int, TrackIndex> key() const { return {other ? -1 - other->beside : scene->trace().rank, track}; }
};

struct BandOptions {
    bool showsFrames = false;
    bool showsQuietThreads = false;
};

/// The tracks of the ranks and runs that a workspace shows, in their order, with no places yet.
std::vector<TimelineBand> listBands(const Workspace& workspace, BandOptions options);

} // namespace tracemend
