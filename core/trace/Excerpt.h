#pragma once

#include "core/base/Index.h"
#include "core/base/Types.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tracemend {

using IterationRange = std::pair<Index, Index>; ///< First and last.

/// The iterations of a capture that are to be read, counted as `annotation` marks them. It is empty for the default.
struct PartRequest {
    std::string annotation;
    std::optional<IterationRange> iterations; ///< Without them, a typical one is read.

    bool operator==(const PartRequest&) const = default;
};

/// What is known of a whole capture of which only some iterations were read, with one more on each side.
struct Excerpt {
    struct Mark {
        std::string name;
        Nanos begin = noTime;
        Nanos end = noTime;
        std::uint64_t event = 0; ///< Its offset.
        std::uint64_t id = noId; ///< In the host trace.
    };

    std::string annotation; ///< As it was asked for.
    std::string prefix;     ///< This and the next two are the StepMark in use.
    std::string infix;
    bool closes = false;
    std::vector<Mark> marks; ///< All of the capture's.
    Index typical = 0;       ///< By the distances of the marks.
    Index first = 0;
    Index last = 0;
    std::shared_ptr<const struct CaptureIndex> index; ///< So that another part needs no new one.

    bool answers(const PartRequest& request) const
    {
        return request.annotation == annotation &&
               (!request.iterations || request.iterations == std::pair(first, last));
    }
};

} // namespace tracemend
