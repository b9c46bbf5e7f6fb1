// The rules, best evidence first: where two find the same wait, the earlier one counts.
// Each names a function `void NAME(Rule&)` in the folder `rules`. The includer defines TRACEMEND_RULE.

TRACEMEND_RULE(findRecordedStreamWaits)
TRACEMEND_RULE(findTensorWaits)
TRACEMEND_RULE(findGraphBranches)
TRACEMEND_RULE(findWaitsBeforeCollectives)
TRACEMEND_RULE(findWaitsAfterCollectives)
TRACEMEND_RULE(findForks)
TRACEMEND_RULE(findStreamWaitsByTiming)
TRACEMEND_RULE(findSynchronizations)
TRACEMEND_RULE(findBlockingFrees)
TRACEMEND_RULE(findBlockingCopies)
TRACEMEND_RULE(findFullQueues)
TRACEMEND_RULE(findPolling)
TRACEMEND_RULE(findOverlappedTransfers)
