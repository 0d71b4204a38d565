#pragma once

#include <vector>

#include "analysis/model.h"
#include "analysis/subscripts.h"

namespace lw {

/// Names the scan's results, and returns them.
Span addScan(Model& model, Scan scan);

/// Leaves only the loops along which the scan's values change.
void dropIdleLoops(Scan& scan);

/// The scans whose results bound these accesses, with those that they need in turn; in order.
std::vector<const Scan*> scansBehind(const Model& model, const std::vector<Expr>& accesses);

/// Those on whose results the scan's own loops or subscripts rest.
std::vector<const Scan*> scansBefore(const Model& model, const Scan& scan);

/// Makes scans that find the same range into one, and drops those that bound nothing.
void mergeScans(Model& model);

}  // namespace lw
