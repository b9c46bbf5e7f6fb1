#include "core/graph/rules/Rule.h"

namespace tracemend {

// `wait_stream` leaves a record call and a wait call between two launches:
//
//   thread     launch  record wait  launch
//   stream  7  [gemm]
//   stream 24        \--[copy]
void findForks(Rule& rule)
{
    for (const WaitCall& wait : rule.waitCalls.list) {
        // After a collective the event is the one that its later `wait` will use.
        const bool isBare = !wait.sync && !wait.isRelay && wait.purpose != WaitPurpose::ForCollective &&
                            wait.purpose != WaitPurpose::OfLibrary;
        if (isBare && wait.followsRecord && rule.state.commsOf(wait.before->op).empty())
            rule.guessStreamWait(wait.before, wait.after, EdgeOrigin::Program);
    }
}

} // namespace tracemend
