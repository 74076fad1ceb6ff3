// Debian has no static fmt. Compiled with its inline functions kept, this file stands in for one.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
