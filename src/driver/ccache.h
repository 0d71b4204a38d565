#pragma once

#include "driver/compiler_call.h"

// ccache cannot know that an object depends on the schedules file. Behind us it sees the rewritten
// text, and all is well. In front of us it must not keep what we make.

namespace lw {

/// Whether the compiler's words run ccache or sccache, by name or through a link.
bool usesCompilerCache(const CompilerCall& call);

/// Whether ccache is waiting to store the result, as in `ccache loopwright gcc` or CCACHE_PREFIX.
bool isAwaitedByCcache();

/// Produces nothing, and returns the status to exit with. ccache then stores nothing, and replaces
/// itself with the same command, as for any compiler that it cannot follow.
int declineCaching(const CompilerCall& call);

}  // namespace lw
